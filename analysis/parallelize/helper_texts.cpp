// In the order in which they are written out. Indentation is two spaces a level, and is changed to the file's own.
#include "analysis/parallelize/helpers.h"

namespace mpils::parallelize {
namespace {

constexpr HelperText inC[] = {
    {"blocks", R"(
/* A range of rows, cut into one block for each of the first `parts` ranks. */
struct $self {
  long start, count;
  int parts;
  long first, last; /* of this rank */
};
)"},
    {"block_start", R"(
static long $self(struct $blocks b, int part)
{
  long spare = b.count % b.parts;
  if (part > b.parts) part = b.parts;
  return b.start + part * (b.count / b.parts) + (part < spare ? part : spare);
}
)"},
    {"split_rows", R"(
/* Ranks are left idle rather than given fewer than `fewest` rows. */
static struct $blocks $self(long first, long last, int fewest)
{
  struct $blocks b;
  b.start = first;
  b.count = last >= first ? last - first + 1 : 1;
  b.parts = b.count / fewest < $nranks ? (int)(b.count / fewest) : $nranks;
  if (b.parts < 1) b.parts = 1;
  b.first = $block_start(b, $rank);
  b.last = $block_start(b, $rank + 1) - 1;
  return b;
}
)"},
    {"block_first", R"(
/* This rank's part of a loop. The first and the last block also take
   whatever lies outside the range that was cut. */
static long $self(struct $blocks b, long first)
{
  return $rank == 0 || first > b.first ? first : b.first;
}
)"},
    {"block_last", R"(
static long $self(struct $blocks b, long last)
{
  return $rank == b.parts - 1 || last < b.last ? last : b.last;
}
)"},
    {"block_end", R"(
static long $self(struct $blocks b, long end)
{
  return $block_last(b, end - 1) + 1;
}
)"},
    {"in_elements", R"(
/* The same blocks, for a loop that counts elements instead of rows. */
static struct $blocks $self(struct $blocks b, long per_row)
{
  b.first *= per_row;
  b.last = (b.last + 1) * per_row - 1;
  return b;
}
)"},
    {"copy_block", R"(
/* memcpy of this rank's rows. The first byte is number `shift` in b. */
static void $self(void *to, const void *from, size_t bytes, struct $blocks b, long shift)
{
  long first = $block_first(b, shift) - shift;
  long end = $block_end(b, shift + (long)bytes) - shift;
  if (end > first) memcpy((char *)to + first, (const char *)from + first, (size_t)(end - first));
}
)"},
    {"fill_block", R"(
/* memset of this rank's rows. The first byte is number `shift` in b. */
static void $self(void *to, int value, size_t bytes, struct $blocks b, long shift)
{
  long first = $block_first(b, shift) - shift;
  long end = $block_end(b, shift + (long)bytes) - shift;
  if (end > first) memset((char *)to + first, value, (size_t)(end - first));
}
)"},
    {"rows_of", R"(
/* How many of the rows from *from to `to` belong to a rank; *from becomes the first. */
static int $self(struct $blocks b, int part, long *from, long to)
{
  long first = $block_start(b, part), last = $block_start(b, part + 1) - 1;
  if (part == 0 || first < *from) first = *from;
  if (part == b.parts - 1 || last > to) last = to;
  if (last < first) return 0;
  *from = first;
  return (int)(last - first + 1);
}
)"},
    {"pass_rows", R"(
/* Sends `count` rows and receives as many, leaving out those not in the array,
   which holds the rows from `first` to `last`. */
static void $self(void *array, size_t row_bytes, long first, long last, int count,
    long out, int to, long in, int from)
{
  long out_end = out + count <= last ? out + count : last + 1;
  long in_end = in + count <= last ? in + count : last + 1;
  if (count == 0) return;
  if (out < first) out = first;
  if (in < first) in = first;
  if (out_end <= out) out = out_end = first;
  if (in_end <= in) in = in_end = first;
  MPI_Sendrecv((char *)array + (out - first) * row_bytes, (int)((out_end - out) * row_bytes), MPI_BYTE, to, 0,
      (char *)array + (in - first) * row_bytes, (int)((in_end - in) * row_bytes), MPI_BYTE, from, 0,
      MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
)"},
    {"pass_rows", R"(
/* Sends `count` rows and receives as many, leaving out those not in the table,
   which points to the rows from `first` to `last`. */
static void $self(void *array, size_t row_bytes, long first, long last, int count,
    long out, int to, long in, int from)
{
  for (; count > 0; count--, out++, in++) {
    int sends = out >= first && out <= last, receives = in >= first && in <= last;
    MPI_Sendrecv(sends ? ((void **)array)[out - first] : NULL, sends ? (int)row_bytes : 0, MPI_BYTE, to, 0,
        receives ? ((void **)array)[in - first] : NULL, receives ? (int)row_bytes : 0, MPI_BYTE, from, 0,
        MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}
)",
     true},
    {"exchange_halo", R"(
/* Fetches so many rows below and above this rank's block from its neighbours. */
static void $self(void *array, size_t row_bytes, long first, long last,
    struct $blocks b, int below, int above)
{
  int down = $rank > 0 ? $rank - 1 : MPI_PROC_NULL;
  int up = $rank < b.parts - 1 ? $rank + 1 : MPI_PROC_NULL;
  if ($rank >= b.parts) return;
  $pass_rows(array, row_bytes, first, last, below, b.last + 1 - below, up, b.first - below, down);
  $pass_rows(array, row_bytes, first, last, above, b.first, down, b.last + 1, up);
}
)"},
    {"exchange_periodic_halo", R"(
/* Fetches so many rows below and above this rank's block, where the first
   row follows the last. */
static void $self(void *array, size_t row_bytes, long first, long last,
    struct $blocks b, int below, int above)
{
  int down = ($rank + b.parts - 1) % b.parts, up = ($rank + 1) % b.parts;
  if ($rank >= b.parts || b.parts == 1) return;
  $pass_rows(array, row_bytes, first, last, below, b.last + 1 - below, up,
      ($rank == 0 ? last + 1 : b.first) - below, down);
  $pass_rows(array, row_bytes, first, last, above, b.first, down, up == 0 ? first : b.last + 1, up);
}
)"},
    {"owner_of", R"(
static int $self(struct $blocks b, long row)
{
  int part = 0;
  while (part < b.parts - 1 && $block_start(b, part + 1) <= row) part++;
  return part;
}
)"},
    {"broadcast_rows", R"(
/* Gives every rank the rows from `from` to `to`. */
static void $self(void *array, size_t row_bytes, long first, long last,
    struct $blocks b, long from, long to)
{
  long row;
  for (row = from > first ? from : first; row <= to && row <= last; row++)
    MPI_Bcast(@row, (int)row_bytes, MPI_BYTE, $owner_of(b, row), MPI_COMM_WORLD);
}
)"},
    {"gather_rows", R"(
/* Gives every rank all the rows of an array, which go from `first` to `last`. */
static void $self(void *array, size_t row_bytes, long first, long last, struct $blocks b)
{
  int part, *counts = malloc(2 * (size_t)$nranks * sizeof *counts), *starts;
  MPI_Datatype row_type;
  if (!counts) MPI_Abort(MPI_COMM_WORLD, 1);
  starts = counts + $nranks;
  for (part = 0; part < $nranks; part++) {
    long row = first;
    counts[part] = $rows_of(b, part, &row, last);
    starts[part] = (int)(row - first);
  }
  MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row_type);
  MPI_Type_commit(&row_type);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, array, counts, starts, row_type, MPI_COMM_WORLD);
  MPI_Type_free(&row_type);
  free(counts);
}
)"},
    {"gather_rows", R"(
/* Gives every rank all the rows of a table, which go from `first` to `last`. */
static void $self(void *array, size_t row_bytes, long first, long last, struct $blocks b)
{
  $broadcast_rows(array, row_bytes, first, last, b, first, last);
}
)",
     true},
    {"from_root", R"(
/* Gives every rank what a call returned on rank 0, and what it stored there. */
static long $self(long result, void *stored, size_t bytes)
{
  MPI_Bcast(&result, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  if (bytes > 0) MPI_Bcast(stored, (int)bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  return result;
}
)"},
    {"open_on_root", R"(
/* Only rank 0 opens the file. The other ranks get a stream that leads nowhere. */
static FILE *$self(const char *path, const char *mode)
{
  FILE *file = fopen($rank == 0 ? path : "/dev/null", $rank == 0 ? mode : "r+");
  int everywhere = file != NULL;
  MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (file && !everywhere) fclose(file);
  return everywhere ? file : NULL;
}
)"},
};

constexpr HelperText inFortran[] = {
    {"blocks", R"(
! A range of rows, cut into one block for each of the first ranks.
type $self
  @index :: start, count
  integer($ik) :: parts
  @index :: first, last
end type $self
)"},
    {"block_start", R"(
pure function $self(b, part) result(row)
  type($blocks), intent(in) :: b
  integer($ik), intent(in) :: part
  @index :: row, before, parts
  before = min(part, b%parts)
  parts = b%parts
  row = b%start + before * (b%count / parts) &
    + min(before, mod(b%count, parts))
end function $self
)"},
    {"split_rows", R"(
! Ranks are left idle rather than given too few rows.
function $self(first, last, fewest) result(b)
  @index, intent(in) :: first, last
  integer, intent(in) :: fewest
  type($blocks) :: b
  b%start = first
  b%count = last - first + 1
  if (b%count < 1) b%count = 1
  b%parts = $nranks
  if (b%count / fewest < $nranks) &
    b%parts = int(max(1, int(b%count / fewest)), $ik)
  b%first = $block_start(b, $rank)
  b%last = $block_start(b, $rank + 1_$ik) - 1
end function $self
)"},
    {"block_first", R"(
! This rank's part of a loop. The first and the last block also
! take whatever lies outside the range that was cut.
pure function $self(b, first) result(row)
  type($blocks), intent(in) :: b
  @index, intent(in) :: first
  @index :: row
  row = first
  if ($rank > 0) row = max(first, b%first)
end function $self
)"},
    {"block_last", R"(
pure function $self(b, last) result(row)
  type($blocks), intent(in) :: b
  @index, intent(in) :: last
  @index :: row
  row = last
  if ($rank /= b%parts - 1) row = min(last, b%last)
end function $self
)"},
    {"in_elements", R"(
! The same blocks, for a loop that counts elements, not rows.
pure function $self(b, per_row) result(e)
  type($blocks), intent(in) :: b
  @index, intent(in) :: per_row
  type($blocks) :: e
  e = b
  e%first = b%first * per_row
  e%last = (b%last + 1) * per_row - 1
end function $self
)"},
    {"rows_of", R"(
! Which of the rows from first to last belong to a rank.
subroutine $self(b, part, first, last, row, count)
  type($blocks), intent(in) :: b
  integer($ik), intent(in) :: part
  @index, intent(in) :: first, last
  @index, intent(out) :: row
  integer($ik), intent(out) :: count
  @index :: top
  row = first
  top = last
  if (part > 0) row = max(row, $block_start(b, part))
  if (part /= b%parts - 1) &
    top = min(top, $block_start(b, part + 1_$ik) - 1)
  count = max(0_$ik, int(top - row + 1, $ik))
  if (count == 0) row = first
end subroutine $self
)"},
    {"pass_rows", R"(
! Sends n rows and receives as many, but none outside the array,
! whose rows have `width` bytes and go from first to last.
subroutine $self(a, width, first, last, n, &
    out, to, in, from)
  use iso_c_binding, only: c_f_pointer, c_loc
  type(*), target :: a(*)
  @index, intent(in) :: width, first, last, out, in
  integer, intent(in) :: n
  integer($ik), intent(in) :: to, from
  integer(1), pointer, contiguous :: bytes(:, :)
  @index :: sent, got
  integer($ik) :: nsent, ngot
  if (n == 0 .or. last < first .or. width < 1) return
  call c_f_pointer(c_loc(a), bytes, [width, last - first + 1])
  sent = min(max(out, first), last) - first + 1
  got = min(max(in, first), last) - first + 1
  nsent = int(min(out + n - 1, last) - max(out, first) + 1, $ik)
  ngot = int(min(in + n - 1, last) - max(in, first) + 1, $ik)
  call MPI_Sendrecv(bytes(1, sent), &
    max(0_$ik, nsent) * int(width, $ik), MPI_BYTE, to, 0_$ik, &
    bytes(1, got), &
    max(0_$ik, ngot) * int(width, $ik), MPI_BYTE, from, 0_$ik, &
    MPI_COMM_WORLD, MPI_STATUS_IGNORE, $ierr)
end subroutine $self
)"},
    {"exchange_halo", R"(
! Fetches so many rows below and above this rank's block.
subroutine $self(a, width, first, last, &
    b, below, above)
  type(*) :: a(*)
  @index, intent(in) :: width, first, last
  type($blocks), intent(in) :: b
  integer, intent(in) :: below, above
  integer($ik) :: down, up
  if ($rank >= b%parts) return
  down = merge($rank - 1_$ik, MPI_PROC_NULL, $rank > 0)
  up = merge($rank + 1_$ik, MPI_PROC_NULL, $rank < b%parts - 1)
  call $pass_rows(a, width, first, last, below, &
    b%last + 1 - below, up, b%first - below, down)
  call $pass_rows(a, width, first, last, above, &
    b%first, down, b%last + 1, up)
end subroutine $self
)"},
    {"exchange_periodic_halo", R"(
! Fetches so many rows below and above this rank's block, where
! the first row follows the last.
subroutine $self(a, width, &
    first, last, b, below, above)
  type(*) :: a(*)
  @index, intent(in) :: width, first, last
  type($blocks), intent(in) :: b
  integer, intent(in) :: below, above
  integer($ik) :: down, up
  if ($rank >= b%parts .or. b%parts == 1) return
  down = modulo($rank - 1_$ik, b%parts)
  up = modulo($rank + 1_$ik, b%parts)
  call $pass_rows(a, width, first, last, below, &
    b%last + 1 - below, up, &
    merge(last + 1, b%first, $rank == 0) - below, down)
  call $pass_rows(a, width, first, last, above, &
    b%first, down, merge(first, b%last + 1, up == 0), up)
end subroutine $self
)"},
    {"owner_of", R"(
pure function $self(b, row) result(part)
  type($blocks), intent(in) :: b
  @index, intent(in) :: row
  integer($ik) :: part
  do part = 0, b%parts - 2_$ik
    if ($block_start(b, part + 1_$ik) > row) return
  end do
  part = b%parts - 1_$ik
end function $self
)"},
    {"broadcast_rows", R"(
! Gives every rank some of the rows, which have `width` bytes.
subroutine $self(a, width, first, last, &
    b, from, to)
  use iso_c_binding, only: c_f_pointer, c_loc
  type(*), target :: a(*)
  @index, intent(in) :: width, first, last, from, to
  type($blocks), intent(in) :: b
  integer(1), pointer, contiguous :: bytes(:, :)
  @index :: row
  if (last < first .or. width < 1) return
  call c_f_pointer(c_loc(a), bytes, [width, last - first + 1])
  do row = max(from, first), min(to, last)
    call MPI_Bcast(bytes(1, row - first + 1), int(width, $ik), &
      MPI_BYTE, $owner_of(b, row), MPI_COMM_WORLD, $ierr)
  end do
end subroutine $self
)"},
    {"gather_rows", R"(
! Gives every rank all the rows, which have `width` bytes.
subroutine $self(a, width, first, last, b)
  use iso_c_binding, only: c_f_pointer, c_loc
  type(*), target :: a(*)
  @index, intent(in) :: width, first, last
  type($blocks), intent(in) :: b
  integer(1), pointer, contiguous :: bytes(:, :)
  @index :: row
  integer($ik) :: counts($nranks), starts($nranks), part, row_type
  if (last < first .or. width < 1) return
  call c_f_pointer(c_loc(a), bytes, [width, last - first + 1])
  do part = 1, $nranks
    call $rows_of(b, part - 1_$ik, first, last, &
      row, counts(part))
    starts(part) = int(row - first, $ik)
  end do
  call MPI_Type_contiguous(int(width, $ik), &
    MPI_BYTE, row_type, $ierr)
  call MPI_Type_commit(row_type, $ierr)
  call MPI_Allgatherv(MPI_IN_PLACE, 0_$ik, MPI_DATATYPE_NULL, &
    bytes, counts, starts, row_type, MPI_COMM_WORLD, $ierr)
  call MPI_Type_free(row_type, $ierr)
end subroutine $self
)"},
    {"real_type", R"(
pure function $self(bits) result(datatype)
  integer, intent(in) :: bits
  integer($ik) :: datatype
  datatype = MPI_REAL8
  if (bits == 32) datatype = MPI_REAL4
  if (bits == 128) datatype = MPI_REAL16
end function $self
)"},
    {"complex_type", R"(
pure function $self(bits) result(datatype)
  integer, intent(in) :: bits
  integer($ik) :: datatype
  datatype = MPI_COMPLEX16
  if (bits == 64) datatype = MPI_COMPLEX8
  if (bits == 256) datatype = MPI_COMPLEX32
end function $self
)"},
    {"integer_type", R"(
pure function $self(bits) result(datatype)
  integer, intent(in) :: bits
  integer($ik) :: datatype
  datatype = MPI_INTEGER4
  if (bits == 8) datatype = MPI_INTEGER1
  if (bits == 16) datatype = MPI_INTEGER2
  if (bits == 64) datatype = MPI_INTEGER8
end function $self
)"},
    {"logical_type", R"(
pure function $self(bits) result(datatype)
  integer, intent(in) :: bits
  integer($ik) :: datatype
  datatype = MPI_INT64_T
  if (bits == storage_size($ierr)) datatype = MPI_LOGICAL
end function $self
)"},
    {"over_ranks", R"(
! Combines the values of all ranks.
function $self(op, mine) result(total)
  integer($ik), intent(in) :: op
  @element, intent(in) :: mine
  @element :: total
  call MPI_Allreduce(mine, total, 1_$ik, &
    @datatype, &
    op, MPI_COMM_WORLD, $ierr)
end function $self
)"},
};

}  // namespace

std::span<const HelperText> helpersInC() { return inC; }
std::span<const HelperText> helpersInFortran() { return inFortran; }

}  // namespace mpils::parallelize
