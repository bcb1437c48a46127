/* Measuring a process's memory, as Linux counts it. */
#ifndef PERF_PROCESS_H
#define PERF_PROCESS_H

#include "tests/support/check.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static inline double status_mib(const char *field)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    CHECK(status);
    do
        CHECK(fgets(line, sizeof line, status));
    while (strncmp(line, field, strlen(field)) != 0);
    fclose(status);
    return strtod(line + strlen(field), NULL) / 1024;
}

static inline bool in_own_process(bool (*measure)(void *state), void *state)
{
    fflush(stdout);
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        exit(!measure(state));
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    return status == 0;
}

#endif
