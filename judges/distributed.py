"""Local judges on the workers of a Ray cluster. Served judges and functions stay on this machine, with their keys."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from humanscope.errors import InputError, brief
from humanscope.judges.calls import Call
from humanscope.judges.classifier import Classifier
from humanscope.judges.scorers import ClassifierScorer, Images, ModelScorer, Outcomes, classifier_batches
from humanscope.models.cluster import Cluster, Distributed, check_same, for_workers, on_workers
from humanscope.models.interface import ModelOptions
from humanscope.models.registry import backend_for, open_model
from humanscope.progress import Notify
from humanscope.progress import notify as warn
from humanscope.schema.manifest import ModelInfo


def model_scorer(name: str, options: ModelOptions, cluster: Cluster | None) -> ModelScorer:
    if cluster and backend_for(name)[0].name == "transformers":
        return ModelScorer(Distributed(name, options, replace(cluster, fewer_will_do=True)))
    return ModelScorer(open_model(name, options))


def classifier_scorer(classifier: Classifier, options: ModelOptions, cluster: Cluster | None) -> ClassifierScorer:
    if not cluster:
        return ClassifierScorer(classifier)
    try:
        pickled = for_workers(classifier, classifier.name)
    except InputError as error:
        warn(f"The judge {classifier.name} runs on this machine, since it cannot be pickled: {error.__cause__}.")
        return ClassifierScorer(classifier)
    return _DistributedClassifier(classifier, pickled, replace(cluster, fewer_will_do=True), options.device)


class _DistributedClassifier(ClassifierScorer):
    def __init__(self, classifier: Classifier, pickled: bytes, cluster: Cluster, device: str | None) -> None:
        super().__init__(classifier)
        self._work, self._layout = _Classifying(pickled, self.describe()), cluster.layout(on_gpus=device != "cpu")

    def score(self, calls: Sequence[Call], images: Images, notify: Notify) -> Outcomes:
        shards = (
            {call.key: call for call in chain.from_iterable(batch)} for batch in classifier_batches(calls, images)
        )
        return on_workers(self._work, shards, self._layout, notify)


@dataclass(frozen=True)
class _Classifying:
    """What a worker does with a shard."""

    pickled: bytes
    info: ModelInfo

    @cached_property
    def _scorer(self) -> ClassifierScorer:
        try:
            scorer = ClassifierScorer(pickle.loads(self.pickled))
        except (ImportError, InputError) as error:
            raise InputError(f"a worker cannot open the judge {self.info.name}: {brief(error)}") from error
        check_same(scorer.describe(), self.info)
        return scorer

    def __call__(self, calls: list[Call], notify: Notify) -> Outcomes:
        return self._scorer.score(calls, lambda _: (), notify)
