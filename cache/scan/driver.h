/* A driver runs an action: on the caller's thread, and on helpers that it starts and that end
 * before the call does. Each thread claims a batch and shows it to the visitor, until none is left
 * or the visitor pauses the run.
 *
 * No function here is locked. The cache's lock guards the members from `threads` on. */
#ifndef SL_DRIVER_H
#define SL_DRIVER_H

#include "cache/scan/visit.h"

/* Locked. Names the next batch to visit, or leaves `*partition` as SIZE_MAX at the end. */
typedef sluice_status sl_pick_fn(const sl_call *call, void *state, size_t *partition,
                                 size_t *batch);

typedef struct sl_driver {
    sl_action action;
    sl_cursors cursors;
    sl_visitor visitor;
    sl_pick_fn *guide; /* NULL, or what runs and steps follow in place of the route */
    void *guide_state;
    atomic_bool paused;

    sl_link threads, spare_drafts;
    uint32_t helpers; /* at work */
    bool has_hired;
    bool stepping; /* a step is under way, on a route that stops early */
} sl_driver;

/* Every partition of a roster, in any order. */
static inline sl_route sl_whole_route(const sl_roster *roster)
{
    return (sl_route){.end_partition = roster->count};
}

/* A driver must be ended, even if it fails to begin, and must not move. One that will have helpers
 * must not be on the stack: a host may end the caller's thread in a callback, as Python does when
 * it exits. */
sluice_status sl_driver_begin(const sl_call *call, sl_driver *driver, sl_roster *roster,
                              const sluice_action_options *options, sl_route route,
                              sl_visitor visitor);
void sl_driver_end(sl_driver *driver);

/* Visits batches on up to `threads` threads, until it is paused or `*done`. */
sluice_status sl_driver_run(sl_driver *driver, uint32_t threads, bool *done, sluice_error *error);

/* Ends the run once the claims so far are done, or else all the steps. */
void sl_driver_pause(sl_driver *driver);

/* Instead of runs, and for any number of threads at once. Visits one batch unless `*done`, with
 * `own` as the visitor's. On a route that stops early, the steps take turns. */
sluice_status sl_driver_step(sl_driver *driver, void *own, bool *done, sluice_error *error);

/* Instead of a run, or before or after one: visits the batches that are picked, with the visitor's
 * state. */
sluice_status sl_driver_run_picked(sl_driver *driver, sl_pick_fn *pick, sluice_error *error);

/* The rest are for when no thread is at work. */

/* Takes what the visitor has left as its own on some thread, or returns NULL if there is no more.
 */
void *sl_driver_take_own(sl_driver *driver);

/* Before any run or step: has them visit only the batches that are picked. Each is picked once the
 * last has been visited, so a run must have one thread. */
void sl_driver_follow(sl_driver *driver, sl_pick_fn *guide, void *state);

/* Before any run, or after one that is done: has the batches that are picked from now on visited in
 * another way. */
void sl_driver_turn_to_picking(sl_driver *driver, sl_visit_fn *visit, void *state);

/* The first lets go of scratch that can be made again, and the second of sources too. */
void sl_driver_shed(sl_driver *driver);
void sl_driver_wind_down(sl_driver *driver);

#endif
