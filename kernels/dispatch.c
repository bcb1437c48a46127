/* Chooses a table of kernels. Nothing is remembered between calls, so whoever needs a table keeps
 * it: asking the CPU what it has takes microseconds in a virtual machine. */
#include "kernels/families.h"

#ifdef SL_HAVE_AVX2
#include <cpuid.h>

static bool has_all(unsigned found, unsigned wanted)
{
    return (found & wanted) == wanted;
}

/* Everything that the flags of the avx2.c files allow the compiler to use. */
static bool cpu_runs_avx2(void)
{
    const unsigned older = bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_AVX;
    const unsigned xmm_and_ymm = 0x6;
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (!has_all(c, older | bit_OSXSAVE))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0)); /* registers that the OS saves */
    return has_all(a, xmm_and_ymm) && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
           has_all(b, bit_AVX2 | bit_BMI | bit_BMI2);
}
#endif

static const sl_kernels scalar = SL_FAMILIES(SLUICE_ISA_SCALAR, scalar);

static const sl_kernels *avx2(void)
{
#ifdef SL_HAVE_AVX2
    static const sl_kernels table = SL_FAMILIES(SLUICE_ISA_AVX2, avx2);
    return cpu_runs_avx2() ? &table : NULL;
#else
    return NULL;
#endif
}

/* Every AArch64 CPU has NEON, and elsewhere SIMDe turns it into the target's baseline. */
static const sl_kernels *neon(void)
{
#ifdef SL_HAVE_NEON
    static const sl_kernels table = SL_FAMILIES(SLUICE_ISA_NEON, neon);
    return &table;
#else
    return NULL;
#endif
}

static const sl_kernels *best(void)
{
#ifdef __x86_64__
    const sl_kernels *vector = avx2();
#else
    const sl_kernels *vector = neon();
#endif
    return vector ? vector : &scalar;
}

const sl_kernels *sl_kernels_for(sluice_isa isa)
{
    switch (isa) {
    case SLUICE_ISA_BEST: return best();
    case SLUICE_ISA_SCALAR: return &scalar;
    case SLUICE_ISA_AVX2: return avx2();
    case SLUICE_ISA_NEON: return neon();
    }
    return NULL;
}

const char *sluice_isa_name(sluice_isa isa)
{
    switch (isa) {
    case SLUICE_ISA_BEST: return "best";
    case SLUICE_ISA_SCALAR: return "scalar";
    case SLUICE_ISA_AVX2: return "avx2";
    case SLUICE_ISA_NEON: return "neon";
    }
    return "unknown";
}
