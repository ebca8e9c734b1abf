"""Works out each trial's choice, feedback, correct option and inputs from what the files give.

Until the last step, an option, a side or right and wrong is a number from 1, and NaN is unknown.
"""

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.config.task import TaskDesign
from flexfit.data import cells
from flexfit.data.cells import listing, same
from flexfit.data.codebook import Codebook
from flexfit.data.layouts import marked_missed, name_options
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows
from flexfit.data.series import name_series
from flexfit.data.trials import input_columns, recoded
from flexfit.errors import FlexfitError


def check_options(data: Data, task: TaskDesign | None) -> None:
    """Refuse what does not suit the number of options."""
    count, columns = data.option_count(task), data.columns
    problems = Problems(
        f"data.inputs.{name} lists {len(given)} columns. Give one for each of the {count} options, "
        "in their order, or one for all."
        for name, given in data.inputs.items()
        if len(given) not in (1, count)
    )
    if task and task.options not in (None, count):
        problems.append(f"task.options is {task.options}, but data.options lists {count}.")
    if count > 2 and (columns.sided or not columns.choice):
        problems.append(
            f"data.columns: with {count} options, neither one option's side nor right or wrong "
            "tells which was chosen. Give the chosen option itself as `choice`, and any sides as "
            "data.inputs.side."
        )
    problems.raise_any()


def read_responses(
    trials: pd.DataFrame, rows: TrialRows, data: Data, task: TaskDesign | None, problems: Problems
) -> pd.DataFrame:
    """The tidy columns of the arranged `trials`."""
    if data.options == "per_run":
        name_options(trials, rows, data, data.option_count(task), problems)
    book, series = Codebook(rows, data, data.option_count(task), problems), trials["series"]
    missed = marked_missed(rows, data).reindex(trials.index)
    role = "choice" if "choice" in book else "correct"
    response = book.read(role, ~missed, gaps=True).mask(missed)
    answered = response.notna()
    # Cells refused above are not misses, so a fault beside them is worth reporting too.
    attempted = ~(missed | cells.is_missing(rows[book.columns[role]]).reindex(trials.index))
    outcome = book.read_outcomes(trials["condition"], attempted | answered)
    choice, correct_option = _options(trials, response, book, task)

    inputs = {name: _input(name, given, answered, book) for name, given in data.inputs.items()}
    if data.columns.sided:
        side_of_a = _agree(response, choice)
        inputs["side"] = [side_of_a, 3 - side_of_a]
    if "rewarded_option" in book:
        paid = book.read("rewarded_option", answered)
        inputs["paid"] = [same(paid, k + 1) for k in range(book.options)]
        implied = 2 * same(choice, paid) - 1
        if data.columns.outcome:
            clash = ((outcome > 0) != (implied > 0)) & outcome.notna() & implied.notna()
            fault = (
                "that contradicts the choice and the rewarded option. Check the codings. If both "
                "options or neither can pay, remove data.columns.rewarded_option."
            )
            book.refuse(rows[data.columns.outcome][clash], fault)
        else:
            outcome = implied

    carried = correct_option.groupby(series).ffill().groupby(series).bfill()
    usable = choice.notna() & outcome.notna()
    tidy = {
        "choice": recoded(choice.where(usable), book.options),
        "outcome": outcome.where(usable),
        "correct_option": recoded(correct_option.where(answered, carried), book.options),
    }
    for name, values in inputs.items():
        tidy |= zip(input_columns(name, book.options), values, strict=True)
    frame = pd.DataFrame(tidy)
    return frame if book.options == 2 else frame.assign(options=book.options)


def _input(name: str, columns: list[str], answered: pd.Series, book: Codebook) -> list[pd.Series]:
    """One input of each option."""
    note = f"Input {name}: {', '.join(map(repr, columns))}"
    if name == "side":
        values = book.read_labels(columns, answered)
    else:
        values = [book.read_numbers(column, answered) for column in columns]
    # Its card weighs it against a probability, which points would swamp.
    if name == "magnitude" and (largest := pd.concat(values).abs().max()) > 1:
        values, note = [part / largest for part in values], f"{note}, divided by {largest:g}"
    book.rows.codings.append(note)
    return values * (book.options // len(values))


def _options(
    trials: pd.DataFrame, response: pd.Series, book: Codebook, task: TaskDesign | None
) -> tuple[pd.Series, pd.Series]:
    """The chosen and the correct option. The response may be either's side, or right or wrong."""
    rows, answered, choice = book.rows, response.notna(), response
    needs_correct = "choice" not in book or "side_of_correct" in book
    correct_option = book.read("correct_option", answered, gaps=not needs_correct)
    right = book.read("correct", answered, gaps=True).where(answered)
    if book.options > 2 and "correct" in book and (needs_correct or "correct_option" not in book):
        raise FlexfitError(
            f"data.columns.correct: with {book.options} options, a wrong choice does not tell "
            "which was correct. Give `correct_option` and `choice`, or remove `correct`."
        )
    # Of three or more options, a design cannot tell which becomes correct.
    fixed = task if task and task.first_correct and not task.criterion else None
    fixed = fixed if book.options == 2 else None
    if "side_of_a" in book:
        choice = _agree(response, book.read("side_of_a", answered))
    if needs_correct:
        if "side_of_correct" in book:
            response = _agree(response, book.read("side_of_correct", answered))
        if "correct_option" not in book:
            if not fixed:
                raise FlexfitError(
                    "data.columns: the choice can be worked out only if the correct option is "
                    "known. Set `correct_option`, describe the task with `first_correct`, or give "
                    "the chosen option itself as `choice`."
                )
            # Right and wrong alone cannot tell which option came first, so it is called A.
            always_a = pd.Series(1.0, trials.index)
            correct_option = _scheduled(trials, always_a, fixed, book)
            if fixed.first_correct == "first_choice":
                rows.notes.append(Note("Option A stands for whichever option was correct at first"))
        choice = _agree(response, correct_option)
    elif "correct_option" not in book:
        if "correct" in book:
            correct_option = _agree(choice, right)
        elif fixed:
            correct_option = _scheduled(trials, choice, fixed, book)
    if (clash := _agree(_agree(choice, correct_option), right) == 2).any():
        fault = (
            "that contradicts the choice and the correct option. If this column holds the "
            "feedback, take it out of data.columns.correct; otherwise check the codings."
        )
        book.refuse(rows[book.columns["correct"]][clash], fault)
    return choice, correct_option


def _agree(first: pd.Series, second: pd.Series) -> pd.Series:
    """1 where they are equal, 2 where they differ, and NaN where either is unknown."""
    return 2 - same(first, second)


def _scheduled(
    trials: pd.DataFrame, choice: pd.Series, task: TaskDesign, book: Codebook
) -> pd.Series:
    """The correct option that a fixed design gives each trial."""
    rows, data, problems = book.rows, book.data, book.problems
    by_series = trials.groupby("series")["trial"]
    length = by_series.transform("size")
    complete = length == task.trials
    # Numbers may start at 0, and may carry on from one run to the next.
    origin = 0 if trials["trial"].min() == 0 else 1
    run, place = np.divmod(trials["trial"] - origin, task.trials)
    doubtful = run != run.groupby(trials["series"]).transform("first")
    doubtful |= (place != trials["position"])[complete].any()
    if (unplaced := doubtful & ~complete).any():
        index = unplaced.idxmax()
        problems.append(
            f"{rows.locate(index)}: the {length[index]:,} trials of "
            f"{name_series(trials.loc[index])} cannot be placed among the task's {task.trials:,} "
            f"by their numbers (affected: {listing(trials['participant'][unplaced].unique())}). "
            "Check task.trials and data.columns.trial and .run, or use data.exclude."
        )
    short = trials["participant"][length < task.trials]
    placed = rows.has(data.columns.trial) or not task.reversals_after or "short_runs" in data.accept
    if len(short) and placed:
        rows.notes.append(Note("A run is shorter than the task", short.unique()))
    elif len(short):
        index = short.index[0]
        problems.append(
            f"{rows.locate(index)}: {name_series(trials.loc[index])} has {length[index]:,} of the "
            f"task's {task.trials:,} trials, and no trial numbers to place the reversals by "
            f"(affected: {listing(short.unique())}). Set data.columns.trial or .correct_option. If "
            "these runs only ended early, and lack no row before that, add short_runs to "
            "data.accept."
        )
    if data.options == "per_run" and task.first_correct != "first_choice":
        problems.append(
            "task.first_correct cannot name an option where each run has its own. Set "
            "data.columns.correct_option or .correct, or remove it."
        )
    place = place.mask(complete, trials["position"])
    reversed_ = np.searchsorted(sorted(set(task.reversals_after)), place, side="right") % 2
    if task.first_correct == "first_choice":
        first = choice.groupby(trials["series"]).transform("first")
    else:
        first = pd.Series(1.0 if task.first_correct == "a" else 2.0, index=trials.index)
    return first.mask(reversed_ == 1, 3 - first)
