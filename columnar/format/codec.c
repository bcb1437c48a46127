/* zstd runs in workspaces that Sluice allocates, so that it never calls malloc. A context is laid
 * out afresh for each chunk, which costs little and lets both directions share the workspace. */
#include "columnar/format/codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum {
    LEVEL = 3,
    LEAST_SAVING = 32 /* compression pays if it saves one part in this many */
};

void sl_codec_free(sluice_context *context, sl_codec *codec)
{
    sl_buffer_free(context, &codec->workspace);
    sl_buffer_free(context, &codec->output);
}

sluice_status sl_codec_compress(const sl_call *call, sl_codec *codec, sl_entry *entry,
                                const void *plain, const void **stored)
{
    const size_t needed =
        ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(LEVEL, entry->size, 0));
    const size_t worthwhile = entry->size - entry->size / LEAST_SAVING;
    SL_TRY(sl_buffer_reserve(call, &codec->workspace, needed));
    SL_TRY(sl_buffer_reserve(call, &codec->output, worthwhile));

    /* A frame that would not pay overflows the output, which zstd reports as an error. */
    ZSTD_CCtx *zstd = ZSTD_initStaticCCtx(codec->workspace.data, needed);
    const size_t size =
        ZSTD_compressCCtx(zstd, codec->output.data, worthwhile, plain, entry->size, LEVEL);
    const bool pays = !ZSTD_isError(size) && size < worthwhile;
    *stored = pays ? codec->output.data : plain;
    entry->stored_size = pays ? (uint32_t)size : entry->size;
    return SLUICE_OK;
}

sluice_status sl_codec_expand(const sl_call *call, sl_codec *codec, const sl_entry *entry,
                              const void *stored, void *plain)
{
    const size_t needed = ZSTD_estimateDCtxSize();
    SL_TRY(sl_buffer_reserve(call, &codec->workspace, needed));

    ZSTD_DCtx *zstd = ZSTD_initStaticDCtx(codec->workspace.data, needed);
    if (ZSTD_decompressDCtx(zstd, plain, entry->size, stored, entry->stored_size) != entry->size)
        return SL_FAIL(call, SLUICE_CORRUPT, "a chunk does not decompress");
    return SLUICE_OK;
}

sluice_status sl_codec_restore(const sl_call *call, sl_codec *codec, const sl_entry *entry,
                               const void *stored, void *plain)
{
    const bool compressed = sl_entry_is_compressed(entry);
    if (compressed)
        SL_TRY(sl_codec_expand(call, codec, entry, stored, plain));
    if (!sl_checksum_matches(compressed ? plain : stored, entry->size, entry->checksum))
        return SL_FAIL(call, SLUICE_CORRUPT, "a chunk does not match its checksum");
    return SLUICE_OK;
}
