import numpy as np
import pytest


def width(interval):
    return float(interval[1] - interval[0])


def test_figures_streamed_by_chunk_are_those_of_the_whole_table(sweep_panel):
    results = sweep_panel({"buyer.reservation_price": 82}, runs=100)
    rows, (cell,) = results.table().to_pylist(), results.cells
    prices = [row["unit_price_minor"] / 100 for row in rows if row["deal"]]
    won = sum(row["value_minor"] - row["total_minor"] for row in rows if row["deal"])
    most = sum(max(row["value_minor"] - row["lowest_cost_minor"], 0) for row in rows)
    assert cell["runs"] == len(rows) == 100 > cell["deals"] == len(prices)
    assert float(cell["mean_unit_price"]) == pytest.approx(np.mean(prices), abs=0.005)
    assert float(cell["median_unit_price"]) == np.quantile(prices, 0.5, method="inverted_cdf")
    assert cell["surplus_share"] == pytest.approx(won / most)
    assert cell["distinct_prices"] == len(set(prices))
    assert results.offers == len(results.table("offers"))


def test_cells_share_their_draws_which_narrows_their_difference(sweep_panel):
    results = sweep_panel(vary={"buyer.reservation_price": [93, 94]})
    costs = [results.table("negotiations", cell)["cost_minor"] for cell in (0, 1)]
    assert costs[0] == costs[1]
    alone = width(results.cells[0]["mean_unit_price_interval"])
    assert width(results.comparisons[0]["mean_unit_price_interval"]) < 0.6 * alone


def test_varying_the_reservation_price_audits_what_the_bids_give_away(sweep_panel):
    (found,) = sweep_panel(vary={"buyer.reservation_price": [88, 94]}, runs=20).leaks
    assert (found["cells"], found["error_without_bids"]) == ([0, 1], 3)
    assert found["leak"] > 0.9


def test_each_comparison_changes_one_path_from_its_first_value(sweep_panel):
    results = sweep_panel(vary={"rounds": [1, 2], "buyer.quantity": [1, 2]}, runs=1)
    assert [(one["cell"], one["baseline"], one["path"]) for one in results.comparisons] == [
        (1, 0, "buyer.quantity"),
        (2, 0, "rounds"),
        (3, 1, "rounds"),
        (3, 2, "buyer.quantity"),
    ]
