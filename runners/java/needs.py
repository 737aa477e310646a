"""Which declarations of a file a function needs."""

from collections.abc import Iterable

from .declarations import File, Member, supertype_names

_CALLED_BY_THE_LIBRARY = ("toString", "equals", "hashCode")


class Needs:
    """All that some declarations lead to.

    `detached` classes count as having no supertypes but those that the file declares.
    """

    def __init__(
        self, file: File, roots: Iterable[Member], detached: Iterable[Member] = ()
    ) -> None:
        self.file = file
        self.detached = set(detached)
        self.members: set[Member] = set()
        self.keys: set[str] = set()
        self._add(roots)

    def add_initialisers(self) -> None:
        """Add the blocks and fields whose initialisation may change a field that is needed."""
        while found := [one for one in self._other_initialisers() if self.is_affected_by(one)]:
            self._add(found)

    def is_affected_by(self, member: Member) -> bool:
        """Whether running it may change what the needed code does."""
        if any("native" in one.modifiers for one in self.members):
            return True  # It may load the library.
        state = {key for field in self.fields if not field.is_constant for key in field.keys}
        if member.sort == "block":  # It may set up a class in another file.
            shared = (member.uses.keys & self.keys) - self.file.types.keys()
            state |= {name for name in shared if self.file.path_of(name).is_file()}
        return bool(state) and any(
            not state.isdisjoint(one.uses.writes if one in self.members else one.uses.keys)
            for one in Needs(self.file, [member], self.detached).members
        )

    @property
    def fields(self) -> list[Member]:
        return [member for member in self.members if member.sort == "field"]

    @property
    def writes(self) -> set[str]:
        return {name for member in self.members for name in member.uses.writes}

    def _other_initialisers(self) -> list[Member]:
        return [
            member
            for holder in self.members
            for member in holder.members
            if member.sort in ("block", "field")
            and member not in self.members
            and (member.sort == "block" or any(one.value for one in member.variables))
        ]

    def _add(self, roots: Iterable[Member]) -> None:
        waiting = list(roots)
        while waiting:
            member = waiting.pop()
            if member in self.members:
                continue
            self.members.add(member)
            waiting += member.enclosing[1:2]
            fresh = member.uses.keys - self.keys
            self.keys |= fresh
            # A class brings those of its members that were named before it was.
            wanted = self.keys if member.members else fresh
            named = (one for key in wanted for one in self.file.by_key.get(key, ()))
            waiting += (one for one in named if one.holder in self.members)
            waiting += self._implied(member)

    def _implied(self, declared: Member) -> list[Member]:
        """The members of a class that run, or must be there, although nothing names them."""
        if declared.sort != "type":
            return []
        lineage = self.file.lineage(declared)
        supertypes = {
            name
            for one in lineage
            for clause in one.supertype_clauses
            for name in supertype_names(clause)
            if one not in self.detached
        }
        overrides = bool(supertypes - self.file.types.keys())
        implied = [
            method
            for method in declared.all("method")
            if (overrides or method.name in _CALLED_BY_THE_LIBRARY)
            and {"static", "private"}.isdisjoint(method.modifiers)
        ]
        for parent in lineage[1:]:
            implied += parent.all("constructor")
        derives = len(lineage) > 1 or (declared.superclass and declared not in self.detached)
        if derives or declared.is_record or declared.node.type == "enum_declaration":
            implied += declared.all("constructor")
        return implied
