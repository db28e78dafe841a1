"""What the protocols share whose table is a Cuckoo filter."""

from discolab.cuckoo.filter import CuckooFilter, FilterShape
from discolab.params import PIR_PSI_OPTIONS, Design
from discolab.protocols.interface import USUAL_TAG_BITS, Assembly, Habits, Setting
from discolab.task import RandomSource


class FilterSetting(Setting):
    def __init__(self, assembly: Assembly, buckets: int) -> None:
        self.filter = FilterShape(buckets, assembly.design.bucket_size, assembly.design.tag_bits)
        super().__init__(assembly, buckets, self.filter.row_bytes)

    @staticmethod
    def rows_for(design: Design, users: int) -> int:
        return design.buckets_for(users)

    @property
    def room(self) -> int:
        return self.rows * self.filter.bucket_size

    @property
    def layout(self) -> str:
        return "filter"

    @property
    def shortcuts(self) -> tuple[str, ...]:
        if self.filter.tag_bits >= USUAL_TAG_BITS:
            return super().shortcuts
        one_in = max(1, 2**self.filter.tag_bits // (2 * self.filter.bucket_size))
        return (
            *super().shortcuts,
            f"Short tags: up to 1 stranger in {one_in:,} passes for a user.",
        )

    def new_container(self, random_bytes: RandomSource) -> CuckooFilter:
        return CuckooFilter(self.filter)

    def resolved(self, habits: Habits) -> dict[str, object]:
        return {"capacity": habits.capacity, **dict.fromkeys(PIR_PSI_OPTIONS)}
