/* Sluice: tables cached as compressed columns, and scanned without decompressing them. */
#ifndef SLUICE_SLUICE_H
#define SLUICE_SLUICE_H

#include <sluice/batch.h>
#include <sluice/cache.h>
#include <sluice/changes.h>
#include <sluice/chunk.h>
#include <sluice/executor.h>
#include <sluice/flat.h>
#include <sluice/groups.h>
#include <sluice/kernels.h>
#include <sluice/limits.h>
#include <sluice/listing.h>
#include <sluice/mapped.h>
#include <sluice/packed.h>
#include <sluice/query.h>
#include <sluice/reader.h>
#include <sluice/report.h>
#include <sluice/restrict.h>
#include <sluice/statistics.h>
#include <sluice/text.h>

#endif
