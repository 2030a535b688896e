# shellcheck shell=bash disable=SC2154,SC2034
# Rocks, compaction and idling, on the stopped ships that were just booted.
declare -A snapshot=([vere]=.urb/chk/image.bin [fief]=.fief/serfs/fief/.urb/fief/loom)
declare -A peak=() resting=() written=()

# RUNTIME KELVIN
fresh_copy() {
  booted "$1" "$2"
  rm -rf "$1-running"
  cp -a "$1-booted-$2" "$1-running"
  sync -f .
}

# RUNTIME COMMAND KELVIN
maintain() {
  fresh_copy "$1" "$3"
  timed "${king[$1]}" "$2" "$1-running" </dev/null
  peak[$1]=$megabytes
}

# FILE PATTERN; the sum of those lines' numbers in that file of /proc, for the king and its serf.
ship_total() {
  local id
  for id in "$ship" $(cat "/proc/$ship/task/"*/children); do cat "/proc/$id/$1"; done |
    awk "/$2/ { total += \$2 } END { print total + 0 }"
}

# RUNTIME KELVIN
idle() {
  fresh_copy "$1" "$2"
  start_ship "$1"
  sleep 10
  local before
  before=$(ship_total io ^wchar)
  sleep 10
  written[$1]=$(($(ship_total io ^wchar) - before))
  resting[$1]=$(($(ship_total smaps_rollup ^Private_) / 1024))
  stop_ship
}

# LABEL UNIT VERE FIEF [MOST]; MOST is the target, as a multiple of Vere's figure.
report_size() {
  row "$1" "$3 $2" "$4 $2" "$(printf '%.2fx' "$(calculate "$4 / $3")")" \
    "${5:+$5x $(verdict "$4 <= $5 * $3")}"
}

# RUNTIME PATTERN; the size in kB of that file of its pier.
kilobytes() { echo $(($(find "$1-running" -path "*/$2" -printf %s) / 1000)); }

heading Upkeep Vere Fief Ratio Target
both maintain cram 409
report "cram of a 409 ship" 4
report_size "cram, peak memory" MB "${peak[vere]}" "${peak[fief]}" 0.25
report_size "cram, the rock" kB "$(kilobytes vere 'roc/*.jam')" "$(kilobytes fief 'roc/*.jam')"

for kelvin in 417 409; do
  both maintain meld "$kelvin"
  report "meld of a $kelvin ship" 1
  report_size "meld, peak memory" MB "${peak[vere]}" "${peak[fief]}"
  report_size "meld, the snapshot" kB "$(kilobytes vere "${snapshot[vere]}")" \
    "$(kilobytes fief "${snapshot[fief]}")" 1.5

  idle vere "$kelvin"
  idle fief "$kelvin"
  row "Idle $kelvin ship, private memory" "${resting[vere]} MiB" "${resting[fief]} MiB" "" \
    "30 MiB $(verdict "${resting[fief]} <= 30")"
  row "Idle, bytes written in 10 s" "${written[vere]}" "${written[fief]}" "" \
    "0 $(verdict "${written[fief]} == 0")"
done
