"""Read the `family` parameter: one choice for all of y, a list, or a dict by column."""

from typing import Any

from skprob._data.targets import Target
from skprob.families import OrdinalFamily
from skprob.families._registry import make_family

AUTO = "auto"


def families_for(choice: Any, target: Target) -> list[Any]:
    """A new family, or AUTO, for each column of y; or one multivariate family for them all."""
    keys = target.keys
    if isinstance(choice, dict):
        if set(choice) != set(keys):
            raise ValueError(
                f"family names the columns {list(choice)}, but y has {keys}. Pass y as a "
                "DataFrame, and give a family for each of its columns."
            )
        choices = [choice[key] for key in keys]
    elif isinstance(choice, list | tuple):
        if len(choice) != len(keys):
            raise ValueError(
                f"family lists {len(choice)} families, but y has {len(keys)} columns. Give one "
                "for each column, or use family='auto' to choose among families."
            )
        choices = list(choice)
    elif choice != AUTO and make_family(choice).multivariate:
        return [make_family(choice)]
    else:
        choices = [choice] * len(keys)

    families: list[Any] = [each if each == AUTO else make_family(each) for each in choices]
    for key, family in zip(keys, families, strict=True):
        if isinstance(family, OrdinalFamily) and family.classes is None:
            family.classes = target.orders.get(key)
        if family != AUTO and family.multivariate:
            raise ValueError(
                f"The {family.name} family models all of y's columns together. Pass it alone, "
                "not in a list or dict."
            )
    return families


def with_option(choice: Any, path: str, value: Any) -> Any:
    """A copy of `choice` with one option set. In a list or dict, `path` starts with the column."""
    if not isinstance(choice, dict | list | tuple):
        if choice == AUTO:
            raise ValueError(f"family='auto' has no option {path!r}. Name a family to set it.")
        return make_family(choice).set_params(**{path: value})
    parts = dict(choice if isinstance(choice, dict) else enumerate(choice))
    matches = [key for key in parts if f"{path}__".startswith(f"{key}__")]
    if not matches:
        raise ValueError(
            f"family__{path} names none of the columns {list(parts)}. Write it as "
            "family__<column>__<option>."
        )
    key = max(matches, key=lambda key: len(str(key)))
    option = path[len(f"{key}__") :]
    parts[key] = with_option(parts[key], option, value) if option else value
    return parts if isinstance(choice, dict) else list(parts.values())
