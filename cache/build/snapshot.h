/* A snapshot is a host's hold on one roster, and on the version of the rows that it had then. */
#ifndef SL_SNAPSHOT_H
#define SL_SNAPSHOT_H

#include "cache/dataset/roster.h"

/* Immutable. It is a reader of the roster, and retains the dataset. */
struct sluice_snapshot {
    sl_roster *roster;
    sl_stamp stamp;
};

/* Not locked. As sl_roster_take, but of the options' snapshot if they have one. */
sluice_status sl_roster_for(const sl_call *call, sluice_dataset *dataset,
                            const sluice_action_options *options, sl_roster **roster);

#endif
