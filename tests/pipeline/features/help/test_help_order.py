from pipeline.features.help.queries import load_requests, sort_for_triage
from tests.pipeline.features.help.support import create_event

DIGEST = "求助！整理了一些求助：孕妇被困屋顶快不行了，水还在涨，急需救援，电话13912345678"
SINGLE = "求助！鄱阳县油墩街镇荷塘村有人被困，急需救援，电话13812345678"


def test_a_digest_follows_the_single_requests(workspace):
    requests = load_requests(create_event(workspace, [SINGLE, DIGEST]).load_results())
    assert requests["is_digest"].to_list() == [True, False]
    assert sort_for_triage(requests)["is_digest"].to_list() == [False, True]
