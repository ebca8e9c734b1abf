"""What the stages hand to one another and to the report."""

import pandas as pd

type Tables = dict[str, pd.DataFrame]  # tidy, by the name of their CSV file
