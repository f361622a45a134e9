import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from dpsurvey.web.api import openapi
from dpsurvey.web.api.openapi import Operation
from dpsurvey.web.api.shapes import ProblemDetails
from tests.support import site
from tests.support.api import assert_refused, definition

EXAMPLES = 12
# Not positive_data_acceptance: no schema can say that a level is one of this survey's.
CHECK_NAMES = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "negative_data_rejection",
)
load_all_checks()
ALL_CHECKS = CHECKS.get_by_names(CHECK_NAMES)

RELEASE = {"question": "copied", "mechanism": "laplace", "share": 0.01}
# A generated body seldom fits a survey, so these make sure that success is checked too.
GOOD_BODIES = {
    "Survey": definition(slug="other"),
    "Submission": {"submission_id": "x" * 16, "level": "strong", "answers": site.ANSWERS},
    "ReleaseRequest": RELEASE,
    "InvitationRequest": {"count": 2},
    "MergeList": {"merges": [{"question": "drinks", "answers": ["Monthly", "Weekly"]}]},
    "ClosingDate": {"closes_at": "2999-01-01T00:00:00Z"},
    "Plan": {"people": 500, "rarest": 0.1, "design": "plain"},
}


@pytest.fixture
def schema(app):
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", app)


@pytest.fixture
def token(api):
    return {"Authorization": api.http.headers["Authorization"]}


def operations(schema):
    return [result.ok() for result in schema.get_all_operations()]


@pytest.mark.slow
def test_document_is_valid_and_has_every_route_of_the_api(app, schema):
    schema.validate()
    in_app = {name[4:] for name in app.view_functions if name.startswith("api.")}
    in_document = {operation.definition.raw["operationId"] for operation in operations(schema)}
    # schemathesis leaves out the document's own address.
    assert in_document | {"get_openapi"} == in_app | {"get_results", "get_health"}


@pytest.mark.slow
def test_each_operation_answers_as_documented_in_every_state(schema, token, surveys, checkpoint):
    never_succeeded = set()
    for operation in operations(schema):
        raw, statuses = operation.definition.raw, set()
        values = {p["name"]: p["schema"].get("enum", ["1"])[0] for p in raw["parameters"]}
        path = {name: value for name, value in values.items() if f"{{{name}}}" in operation.path}
        body = {}
        if content := raw.get("requestBody", {}).get("content"):
            model = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
            body = {"body": GOOD_BODIES.get(model, {}), "media_type": "application/json"}
        queries = [{}, {"by": "school"}] if "by" in values else [{}]
        queries += [{"format": kind} for kind in ("csv", "xlsx") if "format" in values]
        for slug in (*site.SLUGS, "missing"):
            for headers, query in [({}, {}), *((token, query) for query in queries)]:
                place = path | ({"slug": slug} if "slug" in path else {})
                case = operation.Case(path_parameters=place, query=query, **body)
                headers = headers | {"Accept-Encoding": "identity"}  # This client cannot unpack.
                statuses.add(case.call_and_validate(headers=headers, checks=ALL_CHECKS).status_code)
                checkpoint.go_back()
        if min(statuses) >= 300:
            never_succeeded.add(operation.label)
    assert not never_succeeded & {
        f"POST /api/v1/surveys{rest}"
        for rest in ("", "/{slug}/responses", "/{slug}/releases", "/{slug}/invitations")
    }


def fuzz(operation, mode, token, checkpoint):
    places = [{"slug": slug} for slug in site.SLUGS] if "{slug}" in operation.path else [{}]
    cases = [
        operation.as_strategy(generation_mode=mode, path_parameters=place, headers=token)
        for place in places
    ]

    @settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of(cases))
    def run(case):
        case.call_and_validate(checks=ALL_CHECKS)
        checkpoint.go_back()

    run()


@pytest.mark.parametrize("mode", list(GenerationMode))
@pytest.mark.slow
def test_generated_requests_find_no_500_and_no_mismatch(schema, token, surveys, checkpoint, mode):
    for operation in operations(schema):
        raw = operation.definition.raw
        has_query = any(parameter["in"] != "path" for parameter in raw["parameters"])
        if "requestBody" in raw or (has_query and mode is GenerationMode.POSITIVE):
            fuzz(operation, mode, token, checkpoint)


@pytest.mark.slow
def test_schema_and_parser_agree_on_dates_and_defaults(api, schema):
    for moment in (4_000_000_000, "4000000000"):
        assert_refused(api.create(definition(closes_at=moment)), 422, "closes_at")
    fields = schema.raw_schema["components"]["schemas"]["Survey"]["properties"]
    assert "default" not in fields["sealed"]
    assert "zh-CN" in str(fields["language"])


def test_an_operation_can_give_files_and_take_other_variables():
    path = "/surveys/<slug>/table.<any(csv, xlsx):kind>"
    operation = Operation("GET", path, lambda: "", media_types=("text/csv",))
    described = openapi._describe(operation, {ProblemDetails: {}})
    assert list(described["responses"]["200"]["content"]) == ["text/csv"]
    assert described["parameters"][1]["schema"]["enum"] == ["csv", "xlsx"]
