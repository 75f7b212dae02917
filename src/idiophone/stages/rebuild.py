"""Train one built-in recogniser."""

from idiophone.planning.plan import Plan
from idiophone.recognisers.rebuild import train_built_in


def write_recogniser(plan: Plan, output: str, name: str) -> None:
    train_built_in(name).save(output)
