# shellcheck shell=bash disable=SC2154,SC2034
# Arvo 409: its boot and its own tests, making a pill of it, and moving a ship.
for input in arvo-409 arvo-409-tests brass-409.pill; do
  [[ -e $cache/$input ]] || fail "$cache/$input is missing; see docs/kernels.md"
done
heading "Arvo 409" Vere Fief Ratio Target

rm -rf {vere,fief}-booted-409
booted vere 409
vere_seconds=$seconds
booted fief 409
report "Boot brass-409.pill" 8

# Vere has jets for WebAssembly and Fief has none, so those tests are timed apart.
rm -rf arvo-with-tests
cp -rL "$cache/arvo-409" arvo-with-tests
cp -rL "$cache/arvo-409-tests" arvo-with-tests/tests
mkdir arvo-with-tests/tests/rest
for entry in arvo-with-tests/tests/lib/*; do
  [[ $entry == */wasm ]] || mv "$entry" arvo-with-tests/tests/rest
done
timed "${king[fief]}" pill arvo-with-tests -B "$brass" --cache -o tests.pill
cash_pill_seconds=$seconds

boot_with_tests() {
  rm -rf "$1-tests"
  timed "${king[$1]}" -F zod -B tests.pill -c "$1-tests" -t -x </dev/null
}
boot_with_tests vere
vere_seconds=$seconds
boot_with_tests fief
report "Boot a %cash pill" 8

# RUNTIME FOLDER COUNT; builds and runs the tests once, on a fresh copy of the ship.
run_arvo_tests() {
  rm -rf "$1-running"
  cp -a "$1-tests" "$1-running"
  start_ship "$1"
  local start=$EPOCHREALTIME
  "${king[fief]}" send "$1-running" "[%fyrd %base %test %noun %path '~zod' %base '1' %tests %$2 ~]" \
    >output 2>>log || fail_with_log "$1 could not run tests/$2"
  local end=$EPOCHREALTIME
  stop_ship
  seconds=$(calculate "$end - $start")
  # Vere fails one of tests/sys.
  (($(grep -c 'OK  *\/tests\/' log) >= $3 - 1)) || fail_with_log "$1 passed too few of tests/$2"
}

vere_total=0 fief_total=0
while read -r folder count name; do
  run_arvo_tests vere "$folder" "$count"
  vere_seconds=$seconds
  run_arvo_tests fief "$folder" "$count"
  report "$name" 8
  vere_total=$(calculate "$vere_total + $vere_seconds") fief_total=$(calculate "$fief_total + $seconds")
done <<'END'
sys 352 tests/sys
rest 166 tests/lib, less wasm
lib 48 tests/lib/wasm (only Vere has its jets)
END
vere_seconds=$vere_total seconds=$fief_total
report "All of Arvo's tests" 8

# WORK OUTPUT ARGUMENT...; times a command of the king's that Vere does not have.
report_alone() {
  make_output() {
    rm -rf "$1"
    timed "${king[fief]}" "${@:2}"
  }
  median make_output "${@:2}"
  row "$1" "" "$(show_seconds "$seconds")" "" ""
}
report_alone "Make a brass pill" made.pill pill "$cache/arvo-409" -B "$brass" -o made.pill
report_alone "Make an ivory pill" made.pill pill "$cache/arvo-409" -B "$brass" -o made.pill --ivory
row "Make a %cash pill" "" "$(show_seconds "$cash_pill_seconds")" "" ""
report_alone "Import a fresh ship's whole log" imported import vere-booted-409 imported
rm -rf vere-crammed
cp -a vere-booted-409 vere-crammed
timed "${king[vere]}" cram vere-crammed
report_alone "Import from a rock" imported import --rock vere-crammed imported
report_alone "Export the whole log" exported export fief-booted-409 exported
report_alone "Export the state" exported export --no-history fief-booted-409 exported
