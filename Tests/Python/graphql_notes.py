"""Notes on strawberry-graphql. Usage: PORT

Adding a note needs the token `good`. A note's `author` always fails, and so does `size`, which may not be null.
"""

import sys

import strawberry
import uvicorn
from graphql import GraphQLError
from strawberry.asgi import GraphQL

texts: list[str] = []


@strawberry.type
class Note:
    text: str

    @strawberry.field
    def author(self) -> str | None:
        raise GraphQLError("The author is private.", extensions={"code": "FORBIDDEN"})

    @strawberry.field
    def size(self) -> int:
        raise GraphQLError("The size is not known.")


@strawberry.type
class Query:
    @strawberry.field
    def notes(self) -> list[Note]:
        return [Note(text=text) for text in texts]


@strawberry.type
class Mutation:
    @strawberry.mutation
    def add_note(self, info: strawberry.Info, text: str) -> Note:
        if info.context["request"].headers.get("authorization") != "Bearer good":
            raise GraphQLError("Please sign in.", extensions={"code": "UNAUTHENTICATED"})
        texts.append(text)
        return Note(text=text)


uvicorn.run(GraphQL(strawberry.Schema(Query, Mutation)), host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
