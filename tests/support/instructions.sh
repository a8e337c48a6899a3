#!/bin/sh
# instructions.sh OBJDUMP KIND CONTROL LIBRARY... fails if a library has an instruction of that kind. CONTROL must
# have one.
#   division  a division of x86-64 or AArch64, or a call to the compiler's own, whose time depends on the operands
#   vector    any of AVX or later, which only code behind the CPU check may use
#   aligned   a move of a wide vector that faults unless its address is aligned, which the stack is not
set -eu
objdump=$1
kind=$2
control=$3
shift 3
case $kind in
  division) pattern=': *\t(i|u|s|v|f|fi)?div[a-z]*[ \t]|[ \t]__u?(div|mod|divmod)[sdt]i[34]' ;;
  vector) pattern=':[ \t]+(v[a-z0-9]+|tile[a-z]+|tdp[a-z]+)([ \t]|$)' ;;
  aligned) pattern='\tvmov(ap[sd]|dqa[0-9]*|nt[a-z]+)[ \t]+(.*[(].*%[yz]mm|.*%[yz]mm.*[(])' ;;
esac

# Lists the functions that have such an instruction.
offenders() {
  listing=$("$objdump" --disassemble --reloc --demangle --no-show-raw-insn "$1")
  printf '%s\n' "$listing" | awk -v pattern="$pattern" '
    /^[0-9a-f]+ </ { name = $0; next }
    $0 ~ pattern && !seen[name]++ { print name, $0 }'
}

found=$(offenders "$control")
if [ -z "$found" ]; then
  echo "found no $kind instruction in $control, which has some"
  exit 1
fi
for library in "$@"; do
  found=$(offenders "$library")
  if [ -n "$found" ]; then
    printf 'these functions of %s have %s instructions:\n%s\n' "$library" "$kind" "$found"
    exit 1
  fi
done
