/* A dataset that a language's runtime lends to an engine's own binary. Python's module makes these,
 * and exports the C API for the engine to call. A loan is thread-safe. */
#ifndef SLUICE_LOAN_H
#define SLUICE_LOAN_H

#include <sluice/cache.h>

typedef struct sluice_loan {
    sluice_dataset *dataset;
    bool serial_source; /* for each action's options */

    /* Whether Ctrl-C has been pressed, which the lender will then raise too. It may know only on
     * one thread, and take a lock, so ask a few times a second. */
    bool (*is_interrupted)(void);

    /* Ends the loan, after which nothing may read the dataset. */
    void (*release)(struct sluice_loan *loan);
} sluice_loan;

#endif
