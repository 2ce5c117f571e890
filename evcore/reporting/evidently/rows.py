"""A run's rows as an Evidently dataset: scores and descriptors as its descriptors, row thresholds as their tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from evidently import ColumnType, DataDefinition, Dataset
from evidently.core.datasets import ColumnTest, DatasetColumn
from evidently.descriptors import TestSummary
from evidently.tests import gte, lte

from evcore.summary import Check
from evcore.verdict.table import Table

PASSED = "rows that pass every row test"
_MEASURED = "answered and scored"


class RowTest(ColumnTest):  # type: ignore[misc]
    """Compares the whole column at once, and lets a row pass where the descriptor does not apply."""

    def generate_data(self, dataset: Dataset, options: Any) -> DatasetColumn:
        values = dataset.column(self.column).data
        return DatasetColumn(ColumnType.Categorical, self.condition.check(values) | values.isna())


def as_dataset(table: Table, checks: Sequence[Check]) -> Dataset:
    """Columns without any value are left out. A row that is an error or unscored never passes."""
    columns = {name: values.ravel() for name, values in (table.descriptors | table.scores).items()}
    columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    missing = np.logical_or.reduce([table.errors, *map(np.isnan, table.scores.values())])
    definition = DataDefinition(numerical_descriptors=list(columns), categorical_columns=[_MEASURED])
    tests = [
        RowTest(check.name, (gte if check.bound == "min_row" else lte)(check.limit))
        for check in checks
        if check.bound.endswith("_row") and check.name in columns
    ]
    frame = pd.DataFrame(columns | {_MEASURED: ~missing.ravel()}, copy=False)
    return Dataset.from_pandas(frame, definition, [RowTest(_MEASURED, gte(1)), *tests, TestSummary(alias=PASSED)])
