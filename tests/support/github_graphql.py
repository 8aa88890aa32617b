"""The part of GitHub's GraphQL API that the stand-in serves. Any other field is refused."""

from functools import cache

import graphql

from tests.support.github_server import route

SCHEMA = """
type Query { viewer: User!, repository(owner: String!, name: String!): Repository }
type Mutation {
  resolveReviewThread(input: ResolveReviewThreadInput!): Changed
  unresolveReviewThread(input: UnresolveReviewThreadInput!): Changed
}
input ResolveReviewThreadInput { threadId: ID! }
input UnresolveReviewThreadInput { threadId: ID! }
type Changed { thread: Thread }
type User { login: String! }
type Repository { pullRequest(number: Int!): PullRequest }
type PullRequest { reviewThreads(first: Int!, after: String): Threads! }
type PageInfo { hasNextPage: Boolean!, hasPreviousPage: Boolean!, startCursor: String, endCursor: String }
type Threads { totalCount: Int!, pageInfo: PageInfo!, nodes: [Thread] }
type Thread { id: ID!, isResolved: Boolean!, viewerCanResolve: Boolean!, comments(first: Int!): Comments! }
type Comments { nodes: [Comment] }
type Comment { fullDatabaseId: String }
"""


@cache
def schema():
    return graphql.build_schema(SCHEMA)


@route("POST", "/graphql")
def execute(github, call):
    def thread(first):
        resolved = first["id"] in github.resolved
        return {
            "id": f"PRRT_{first['id']}",
            "isResolved": resolved,
            # GitHub reports this as true even to tokens that it then refuses.
            "viewerCanResolve": not resolved,
            "comments": {"nodes": [{"fullDatabaseId": str(first["id"])}]},
        }

    def pull_request(info, number):
        def threads(info, first, after=None):
            assert 1 <= first <= 100
            everything, start = github.pull(number).threads, int(after or 0)
            end = start + min(first, github.page_size)
            more = {"hasNextPage": end < len(everything), "endCursor": str(end)}
            more |= {"hasPreviousPage": start > 0, "startCursor": str(start)}
            nodes = list(map(thread, everything[start:end]))
            return {"totalCount": len(everything), "pageInfo": more, "nodes": nodes}

        return {"reviewThreads": threads}

    def mutation(change):
        def resolve(info, input):
            if not call.account.resolves or call.account.read_only:
                raise PermissionError("Resource not accessible by integration")
            change(number := int(input["threadId"].removeprefix("PRRT_")))
            return {"thread": thread({"id": number})}

        return resolve

    root = {
        "viewer": {"login": call.account.login},
        "repository": {"pullRequest": pull_request},
        "resolveReviewThread": mutation(github.resolved.add),
        "unresolveReviewThread": mutation(github.resolved.discard),
    }
    result = graphql.graphql_sync(
        schema(), call.body["query"], root, variable_values=call.body.get("variables")
    )
    errors = []
    for error in result.errors or ():
        forbidden = isinstance(error.original_error, PermissionError)
        errors.append({"message": error.message, **({"type": "FORBIDDEN"} if forbidden else {})})
        github.problems += [] if forbidden else [f"GraphQL: {error.message}"]
    return {"data": result.data, **({"errors": errors} if errors else {})}
