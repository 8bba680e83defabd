// How long work lets its user stop it. Loops report their work, and the host's
// check throws out of them. An engine that was left that way must be closed.
// parallel_for() and accumulate() report for all that is built on them.
#ifndef EVOCURVE_LINALG_INTERRUPT_H
#define EVOCURVE_LINALG_INTERRUPT_H

namespace evocurve {

// `check` throws if the user wants to stop. Only the thread that sets it will
// ever call it.
void set_interrupt_check(void (*check)());

// Calls the check. Safe on any thread.
void check_interrupt();

// Calls it once in some 2e7 `operations`, which a rough count will do for, and
// otherwise costs a few nanoseconds.
void count_work(double operations);

}  // namespace evocurve

#endif  // EVOCURVE_LINALG_INTERRUPT_H
