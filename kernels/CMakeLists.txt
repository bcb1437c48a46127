set(families packed compare bitmap select reduce group lanes text)
list(TRANSFORM families APPEND /scalar.c OUTPUT_VARIABLE scalar_sources)

sluice_layer(kernels dispatch.c public.c ${scalar_sources})
