function(sluice_kernel_files out isa)
    set(files packed compare bitmap select reduce group lanes text)
    list(TRANSFORM files APPEND /${isa}.c)
    set(${out} ${files} PARENT_SCOPE)
endfunction()

sluice_kernel_files(scalar_files scalar)
sluice_layer(kernels dispatch.c public.c simd/positions.c ${scalar_files})

# The compiler is asked, because a toolchain file need not name its processor.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" SLUICE_TARGET_IS_X86)

# Only these files get the flags, and dispatch.c checks the CPU for each of them.
if(SLUICE_TARGET_IS_X86)
    sluice_kernel_files(avx2_files avx2)
    target_sources(sluice_kernels PRIVATE ${avx2_files})
    target_compile_definitions(sluice_kernels PRIVATE SL_HAVE_AVX2)
    set_source_files_properties(${avx2_files} PROPERTIES
        COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2;-mpopcnt")
endif()

# Through SIMDe, NEON also serves targets with neither instruction set, and sanitizers on x86.
if(NOT SLUICE_TARGET_IS_X86 OR SLUICE_EMULATE_NEON)
    sluice_kernel_files(neon_files neon)
    target_sources(sluice_kernels PRIVATE ${neon_files})
    target_compile_definitions(sluice_kernels PRIVATE SL_HAVE_NEON)
endif()
