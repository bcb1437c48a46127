"""The 22 queries as Polars' lazy frames, with the columns of their SQL."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl
from polars import LazyFrame, col

from .sql import Query, stock_fraction

_REVENUE = col("l_extendedprice") * (1 - col("l_discount"))


@dataclass(frozen=True)
class _Tables:
    scale: float
    region: LazyFrame
    nation: LazyFrame
    supplier: LazyFrame
    customer: LazyFrame
    part: LazyFrame
    partsupp: LazyFrame
    orders: LazyFrame
    lineitem: LazyFrame

    def nations_of(self, region: str) -> LazyFrame:
        regions = self.region.filter(col("r_name") == region)
        return _join(self.nation, regions, n_regionkey="r_regionkey")

    def suppliers_of(self, nation: str) -> LazyFrame:
        nations = self.nation.filter(col("n_name") == nation)
        return _join(self.supplier, nations, s_nationkey="n_nationkey")


def frame(query: Query, tables: Mapping[str, LazyFrame], scale: float) -> LazyFrame:
    rows = _UNORDERED[query.name](_Tables(scale, **tables))
    if query.order:
        keys = [each.split() for each in query.order.split(",")]
        rows = rows.sort([key[0] for key in keys], descending=["DESC" in key for key in keys])
    return rows.head(query.limit) if query.limit else rows


def _join(left: LazyFrame, right: LazyFrame, /, **keys: str) -> LazyFrame:
    """An inner join that keeps the keys of both sides, as SQL's does."""
    return left.join(right, left_on=list(keys), right_on=list(keys.values()), coalesce=False)


def _within(name: str, first: date, end: date) -> pl.Expr:
    return col(name).is_between(first, end, closed="left")


def _share(condition: pl.Expr) -> pl.Expr:
    part = pl.when(condition).then(_REVENUE).otherwise(0).sum()
    return part.cast(pl.Float64) / _REVENUE.sum().cast(pl.Float64)


def _q01(t: _Tables) -> LazyFrame:
    return (
        t.lineitem.filter(col("l_shipdate") <= date(1998, 9, 2))
        .group_by("l_returnflag", "l_linestatus")
        .agg(
            sum_qty=col("l_quantity").sum(),
            sum_base_price=col("l_extendedprice").sum(),
            sum_disc_price=_REVENUE.sum(),
            sum_charge=(_REVENUE * (1 + col("l_tax"))).sum(),
            avg_qty=col("l_quantity").mean(),
            avg_price=col("l_extendedprice").mean(),
            avg_disc=col("l_discount").mean(),
            count_order=pl.len(),
        )
    )


def _q02(t: _Tables) -> LazyFrame:
    parts = t.part.filter(col("p_size") == 15, col("p_type").str.ends_with("BRASS"))
    offers = (
        parts.pipe(_join, t.partsupp, p_partkey="ps_partkey")
        .pipe(_join, t.supplier, ps_suppkey="s_suppkey")
        .pipe(_join, t.nations_of("EUROPE"), s_nationkey="n_nationkey")
    )
    return offers.filter(
        col("ps_supplycost") == col("ps_supplycost").min().over("p_partkey")
    ).select(
        "s_acctbal", "s_name", "n_name", "p_partkey", "p_mfgr", "s_address", "s_phone", "s_comment"
    )


def _q03(t: _Tables) -> LazyFrame:
    day = date(1995, 3, 15)
    return (
        t.customer.filter(col("c_mktsegment") == "BUILDING")
        .pipe(_join, t.orders.filter(col("o_orderdate") < day), c_custkey="o_custkey")
        .pipe(_join, t.lineitem.filter(col("l_shipdate") > day), o_orderkey="l_orderkey")
        .group_by("l_orderkey", "o_orderdate", "o_shippriority")
        .agg(revenue=_REVENUE.sum())
        .select("l_orderkey", "revenue", "o_orderdate", "o_shippriority")
    )


def _q04(t: _Tables) -> LazyFrame:
    late = t.lineitem.filter(col("l_commitdate") < col("l_receiptdate"))
    return (
        t.orders.filter(_within("o_orderdate", date(1993, 7, 1), date(1993, 10, 1)))
        .join(late, left_on="o_orderkey", right_on="l_orderkey", how="semi")
        .group_by("o_orderpriority")
        .agg(order_count=pl.len())
    )


def _q05(t: _Tables) -> LazyFrame:
    orders = t.orders.filter(_within("o_orderdate", date(1994, 1, 1), date(1995, 1, 1)))
    return (
        t.nations_of("ASIA")
        .pipe(_join, t.customer, n_nationkey="c_nationkey")
        .pipe(_join, orders, c_custkey="o_custkey")
        .pipe(_join, t.lineitem, o_orderkey="l_orderkey")
        .pipe(_join, t.supplier, l_suppkey="s_suppkey", n_nationkey="s_nationkey")
        .group_by("n_name")
        .agg(revenue=_REVENUE.sum())
    )


def _q06(t: _Tables) -> LazyFrame:
    return t.lineitem.filter(
        _within("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)),
        col("l_discount").is_between(Decimal("0.05"), Decimal("0.07")),
        col("l_quantity") < 24,
    ).select(revenue=(col("l_extendedprice") * col("l_discount")).sum())


def _q07(t: _Tables) -> LazyFrame:
    nations = t.nation.filter(col("n_name").is_in(["FRANCE", "GERMANY"]))
    selling = nations.select(supp_key="n_nationkey", supp_nation="n_name")
    buying = nations.select(cust_key="n_nationkey", cust_nation="n_name")
    shipped = t.lineitem.filter(_within("l_shipdate", date(1995, 1, 1), date(1997, 1, 1)))
    return (
        buying.pipe(_join, t.customer, cust_key="c_nationkey")
        .pipe(_join, t.orders, c_custkey="o_custkey")
        .pipe(_join, shipped, o_orderkey="l_orderkey")
        .pipe(_join, _join(t.supplier, selling, s_nationkey="supp_key"), l_suppkey="s_suppkey")
        .filter(col("supp_nation") != col("cust_nation"))
        .group_by("supp_nation", "cust_nation", l_year=col("l_shipdate").dt.year())
        .agg(revenue=_REVENUE.sum())
    )


def _q08(t: _Tables) -> LazyFrame:
    orders = t.orders.filter(_within("o_orderdate", date(1995, 1, 1), date(1997, 1, 1)))
    selling = t.nation.select(supp_key="n_nationkey", nation="n_name")
    return (
        t.part.filter(col("p_type") == "ECONOMY ANODIZED STEEL")
        .pipe(_join, t.lineitem, p_partkey="l_partkey")
        .pipe(_join, orders, l_orderkey="o_orderkey")
        .pipe(_join, t.customer, o_custkey="c_custkey")
        .pipe(_join, t.nations_of("AMERICA"), c_nationkey="n_nationkey")
        .pipe(_join, t.supplier, l_suppkey="s_suppkey")
        .pipe(_join, selling, s_nationkey="supp_key")
        .group_by(o_year=col("o_orderdate").dt.year())
        .agg(mkt_share=_share(col("nation") == "BRAZIL"))
    )


def _q09(t: _Tables) -> LazyFrame:
    return (
        t.part.filter(col("p_name").str.contains("green", literal=True))
        .pipe(_join, t.partsupp, p_partkey="ps_partkey")
        .pipe(_join, t.supplier, ps_suppkey="s_suppkey")
        .pipe(_join, t.nation, s_nationkey="n_nationkey")
        .pipe(_join, t.lineitem, p_partkey="l_partkey", ps_suppkey="l_suppkey")
        .pipe(_join, t.orders, l_orderkey="o_orderkey")
        .group_by(nation="n_name", o_year=col("o_orderdate").dt.year())
        .agg(sum_profit=(_REVENUE - col("ps_supplycost") * col("l_quantity")).sum())
    )


def _q10(t: _Tables) -> LazyFrame:
    orders = t.orders.filter(_within("o_orderdate", date(1993, 10, 1), date(1994, 1, 1)))
    details = "c_acctbal", "n_name", "c_address", "c_phone", "c_comment"
    return (
        t.customer.pipe(_join, orders, c_custkey="o_custkey")
        .pipe(_join, t.lineitem.filter(col("l_returnflag") == "R"), o_orderkey="l_orderkey")
        .pipe(_join, t.nation, c_nationkey="n_nationkey")
        .group_by("c_custkey", "c_name", *details)
        .agg(revenue=_REVENUE.sum())
        .select("c_custkey", "c_name", "revenue", *details)
    )


def _q11(t: _Tables) -> LazyFrame:
    value = col("stock_value").cast(pl.Float64)
    return (
        t.partsupp.pipe(_join, t.suppliers_of("GERMANY"), ps_suppkey="s_suppkey")
        .group_by("ps_partkey")
        .agg(stock_value=(col("ps_supplycost") * col("ps_availqty")).sum())
        .filter(value > value.sum() * stock_fraction(t.scale))
    )


def _q12(t: _Tables) -> LazyFrame:
    late = t.lineitem.filter(
        col("l_shipmode").is_in(["MAIL", "SHIP"]),
        col("l_commitdate") < col("l_receiptdate"),
        col("l_shipdate") < col("l_commitdate"),
        _within("l_receiptdate", date(1994, 1, 1), date(1995, 1, 1)),
    )
    is_high = col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    return (
        t.orders.pipe(_join, late, o_orderkey="l_orderkey")
        .group_by("l_shipmode")
        .agg(high_line_count=is_high.sum(), low_line_count=(~is_high).sum())
    )


def _q13(t: _Tables) -> LazyFrame:
    orders = t.orders.filter(~col("o_comment").str.contains("special.*requests"))
    return (
        t.customer.join(orders, left_on="c_custkey", right_on="o_custkey", how="left")
        .group_by("c_custkey")
        .agg(c_count=col("o_orderkey").count())
        .group_by("c_count")
        .agg(custdist=pl.len())
    )


def _q14(t: _Tables) -> LazyFrame:
    return (
        t.lineitem.filter(_within("l_shipdate", date(1995, 9, 1), date(1995, 10, 1)))
        .pipe(_join, t.part, l_partkey="p_partkey")
        .select(promo_revenue=100 * _share(col("p_type").str.starts_with("PROMO")))
    )


def _q15(t: _Tables) -> LazyFrame:
    best = (
        t.lineitem.filter(_within("l_shipdate", date(1996, 1, 1), date(1996, 4, 1)))
        .group_by("l_suppkey")
        .agg(total_revenue=_REVENUE.sum())
        .filter(col("total_revenue") == col("total_revenue").max())
    )
    return t.supplier.pipe(_join, best, s_suppkey="l_suppkey").select(
        "s_suppkey", "s_name", "s_address", "s_phone", "total_revenue"
    )


def _q16(t: _Tables) -> LazyFrame:
    disliked = t.supplier.filter(col("s_comment").str.contains("Customer.*Complaints"))
    return (
        t.part.filter(
            col("p_brand") != "Brand#45",
            ~col("p_type").str.starts_with("MEDIUM POLISHED"),
            col("p_size").is_in([49, 14, 23, 45, 19, 3, 36, 9]),
        )
        .pipe(_join, t.partsupp, p_partkey="ps_partkey")
        .join(disliked, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        .group_by("p_brand", "p_type", "p_size")
        .agg(supplier_cnt=col("ps_suppkey").n_unique())
    )


def _q17(t: _Tables) -> LazyFrame:
    quantity = col("l_quantity").cast(pl.Float64)
    return (
        t.part.filter(col("p_brand") == "Brand#23", col("p_container") == "MED BOX")
        .pipe(_join, t.lineitem, p_partkey="l_partkey")
        .filter(quantity < 0.2 * quantity.mean().over("p_partkey"))
        .select(avg_yearly=col("l_extendedprice").sum().cast(pl.Float64) / 7)
    )


def _q18(t: _Tables) -> LazyFrame:
    large = (
        t.lineitem.group_by("l_orderkey")
        .agg(sum_qty=col("l_quantity").sum())
        .filter(col("sum_qty") > 300)
    )
    return (
        t.orders.pipe(_join, large, o_orderkey="l_orderkey")
        .pipe(_join, t.customer, o_custkey="c_custkey")
        .select("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice", "sum_qty")
    )


def _q19(t: _Tables) -> LazyFrame:
    def kind(brand: str, size: str, containers: str, least: int, largest: int) -> pl.Expr:
        return (
            (col("p_brand") == brand)
            & col("p_container").is_in([f"{size} {each}" for each in containers.split()])
            & col("l_quantity").is_between(least, least + 10)
            & col("p_size").is_between(1, largest)
        )

    flown = t.lineitem.filter(
        col("l_shipmode").is_in(["AIR", "AIR REG"]), col("l_shipinstruct") == "DELIVER IN PERSON"
    )
    return (
        t.part.pipe(_join, flown, p_partkey="l_partkey")
        .filter(
            kind("Brand#12", "SM", "CASE BOX PACK PKG", 1, 5)
            | kind("Brand#23", "MED", "BAG BOX PKG PACK", 10, 10)
            | kind("Brand#34", "LG", "CASE BOX PACK PKG", 20, 15)
        )
        .select(revenue=_REVENUE.sum())
    )


def _q20(t: _Tables) -> LazyFrame:
    parts = t.part.filter(col("p_name").str.starts_with("forest"))
    plenty = (
        t.lineitem.filter(_within("l_shipdate", date(1994, 1, 1), date(1995, 1, 1)))
        .join(parts, left_on="l_partkey", right_on="p_partkey", how="semi")
        .group_by("l_partkey", "l_suppkey")
        .agg(shipped=col("l_quantity").sum())
        .pipe(_join, t.partsupp, l_partkey="ps_partkey", l_suppkey="ps_suppkey")
        .filter(2 * col("ps_availqty") > col("shipped"))
    )
    return (
        t.suppliers_of("CANADA")
        .join(plenty, left_on="s_suppkey", right_on="ps_suppkey", how="semi")
        .select("s_name", "s_address")
    )


def _q21(t: _Tables) -> LazyFrame:
    """An order's only late supplier, if it has others."""
    late = t.lineitem.filter(col("l_receiptdate") > col("l_commitdate"))
    suspects = (
        t.suppliers_of("SAUDI ARABIA")
        .pipe(_join, late, s_suppkey="l_suppkey")
        .pipe(_join, t.orders.filter(col("o_orderstatus") == "F"), l_orderkey="o_orderkey")
        .select("s_name", "o_orderkey")
    )
    supplier, is_late = col("l_suppkey"), col("l_receiptdate") > col("l_commitdate")
    if_late = pl.when(is_late).then(supplier)
    blamed = (
        t.lineitem.join(suspects, left_on="l_orderkey", right_on="o_orderkey", how="semi")
        .group_by("l_orderkey")
        .agg(shared=supplier.min() != supplier.max(), alone=if_late.min() == if_late.max())
        .filter("shared", "alone")
    )
    return (
        suspects.pipe(_join, blamed, o_orderkey="l_orderkey")
        .group_by("s_name")
        .agg(numwait=pl.len())
    )


def _q22(t: _Tables) -> LazyFrame:
    balance = col("c_acctbal").cast(pl.Float64)
    return (
        t.customer.with_columns(cntrycode=col("c_phone").str.slice(0, 2))
        .filter(col("cntrycode").is_in(["13", "31", "23", "29", "30", "18", "17"]))
        .filter(col("c_acctbal") > 0)
        .filter(balance > balance.mean())
        .join(t.orders, left_on="c_custkey", right_on="o_custkey", how="anti")
        .group_by("cntrycode")
        .agg(numcust=pl.len(), totacctbal=col("c_acctbal").sum())
    )


_UNORDERED: dict[str, Callable[[_Tables], LazyFrame]] = {
    build.__name__.lstrip("_"): build
    for build in (
        *(_q01, _q02, _q03, _q04, _q05, _q06, _q07, _q08, _q09, _q10, _q11),
        *(_q12, _q13, _q14, _q15, _q16, _q17, _q18, _q19, _q20, _q21, _q22),
    )
}
