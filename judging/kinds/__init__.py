"""What differs between pairs, single answers, rankings and multiple choice: one KindSpec for each."""

from judging.kinds.choice import ChoiceSpec
from judging.kinds.pair import PairSpec
from judging.kinds.ranking import RankingSpec
from judging.kinds.single import SingleSpec
from judging.kinds.spec import KindSpec

SPECS: dict[str, KindSpec] = {spec.kind: spec for spec in (PairSpec(), SingleSpec(), RankingSpec(), ChoiceSpec())}
