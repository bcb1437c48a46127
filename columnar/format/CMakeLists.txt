target_sources(${SLUICE_PREFIX}sluice_columnar PRIVATE
    batch.c checksum.c codec.c reader.c saved_schema.c writer.c)
