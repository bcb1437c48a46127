"""Sessions with the planner rules, and the means to see what they did."""

import re
from collections import Counter

from harness import LOCAL, session

EXTENSIONS = {"spark.sql.extensions": "sluice.spark.Extensions"}
ANSI = "spark.sql.ansi.enabled"

# In Spark 3.5, the overflow of a small integer's negation has no class.
ERROR = re.compile(r"(?<=\[)[A-Z_]*(OVERFLOW|OUT_OF_RANGE|BY_ZERO)|caused overflow")


def session_with_rules(settings=LOCAL):
    return session(settings | EXTENSIONS)


def twins(spark, frame):
    """The same rows in the same partitions, as the views `plain` and `cached`."""
    plain = frame.localCheckpoint()
    plain.createOrReplaceTempView("plain")
    plain.localCheckpoint().createOrReplaceTempView("cached")
    spark.sql("CACHE TABLE cached")


class Run:
    """A query's rows in any order, or the class of its error. The text tells -0.0 from 0.0."""

    def __init__(self, spark, sql):
        self.frame = spark.sql(sql)
        try:
            self.answer = Counter(repr(tuple(row)) for row in self.frame.collect())
        except Exception as error:
            if not (known := ERROR.search(str(error))):
                raise
            self.answer = known[0]

    @property
    def failed(self):
        return isinstance(self.answer, str)

    @property
    def plan(self):
        return self.frame._jdf.queryExecution().executedPlan()

    @property
    def text(self):
        return self.plan.toString().split("== Initial Plan ==")[0]

    @property
    def fired(self):
        """Sluice's nodes, and "Filter" if one of Spark's is left."""
        names = {node.nodeName() for node in operators(self.plan)}
        return {name.removeprefix("Sluice") for name in names if re.match("Sluice|Filter$", name)}

    def metric(self, name):
        nodes = (node for node in operators(self.plan) if node.nodeName().startswith("Sluice"))
        return sum(node.metrics().apply(name).value() for node in nodes)


def operators(plan):
    """Those that ran, apart from the ones in subqueries."""
    yield plan
    name = plan.nodeName()
    if name == "AdaptiveSparkPlan":
        yield from operators(plan.executedPlan())
    elif name.endswith("QueryStage"):
        yield from operators(plan.plan())
    else:
        children = plan.children()
        for index in range(children.size()):
            yield from operators(children.apply(index))


def check(spark, sql):
    """Runs `sql` with each of the twins as {t}, and gives the run on the cached one."""
    expected, actual = (Run(spark, sql.format(t=name)) for name in ("plain", "cached"))
    assert actual.answer == expected.answer, sql
    return actual
