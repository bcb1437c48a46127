sluice_layer(cache
    action.c arena.c build.c cache.c cursor.c dataset.c draft.c evict.c feed.c level.c load.c
    monitor.c os.c partition.c record.c relevel.c render.c report.c saved.c scan.c space.c spill.c
    store.c take.c visit.c)
