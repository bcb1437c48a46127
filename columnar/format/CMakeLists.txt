target_sources(sluice_columnar PRIVATE
    batch.c checksum.c codec.c reader.c saved_schema.c writer.c)
