from rig.errors import Error
from rig.twins import every_version


@every_version("UpdateFeatures")
def test_update_features(twins, version):
    kinds = [{"upgrade_type": kind} for kind in range(5)] if version else [{"allow_downgrade": each} for each in (0, 1)]
    for kind in kinds:
        for feature, level in [("metadata.version", 21), ("unknown", 1), ("unknown", 0), ("unknown", -1), ("", 1)]:
            update = {"feature": feature, "max_version_level": level, **kind}
            answer = twins.ask("UpdateFeatures", version, update, feature_updates=[update])
            assert answer.results[0].error_code == Error.INVALID_REQUEST
    twins.ask("UpdateFeatures", version, "twice", feature_updates=[{"feature": "a", "max_version_level": 1}] * 2)
    twins.ask("UpdateFeatures", version, "nothing", feature_updates=[])
    twins.compare_znodes("/feature")
