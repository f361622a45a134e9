"""Skip logic: the conditions under which a question, a section or a note is shown."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from dpsurvey.model.base import Frozen, Identifier, Line, at_most

MAX_OPTIONS = 300
MAX_CONDITIONS = 20


class Condition(Frozen):
    """This holds for those who gave one of these answers to an earlier question."""

    question: Identifier
    answers: Annotated[
        tuple[Line, ...], Field(min_length=1, max_length=MAX_OPTIONS), at_most(MAX_OPTIONS)
    ]

    @property
    def clauses(self) -> "Clauses":
        return ((self,),)

    def holds(self, answers: Mapping[str, Any]) -> bool:
        """Judge by the true answers. A question that was skipped or not asked meets nothing."""
        given = answers.get(self.question)
        return any(own in self.answers for own in (given if isinstance(given, list) else [given]))


# Every rule comes down to clauses. It holds if each clause has a condition that holds.
Clauses = tuple[tuple[Condition, ...], ...]
_Conditions = Annotated[
    tuple[Condition, ...], Field(min_length=1, max_length=MAX_CONDITIONS), at_most(MAX_CONDITIONS)
]


class AnyCondition(Frozen):
    """This holds if at least one of the conditions does."""

    any: _Conditions

    @property
    def clauses(self) -> Clauses:
        return (self.any,)


class AllConditions(Frozen):
    """This holds if every one of the conditions does."""

    all: _Conditions

    @property
    def clauses(self) -> Clauses:
        return tuple((condition,) for condition in self.all)


_Rule = Condition | AnyCondition | AllConditions


def _by_its_fields(rule: Any) -> _Rule:
    """Choose the kind of rule first, so that an error is about that kind alone."""
    if isinstance(rule, _Rule):
        return rule
    if isinstance(rule, dict) and "any" in rule:
        return AnyCondition.model_validate(rule)
    if isinstance(rule, dict) and "all" in rule:
        return AllConditions.model_validate(rule)
    return Condition.model_validate(rule)


Rule = Annotated[_Rule, BeforeValidator(_by_its_fields)]


def clauses_of(rule: Rule | None) -> Clauses:
    return rule.clauses if rule else ()


def conditions_in(clauses: Clauses) -> list[Condition]:
    return [condition for clause in clauses for condition in clause]


def all_hold(clauses: Clauses, answers: Mapping[str, Any]) -> bool:
    return all(any(condition.holds(answers) for condition in clause) for clause in clauses)
