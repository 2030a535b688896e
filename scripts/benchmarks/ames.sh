# shellcheck shell=bash disable=SC2034,SC2154
# A poke of 4 MB between two zuse 409 ships of one runtime, from Return until it is acknowledged.
(
  # shellcheck source=tests/drivers/ferry.sh
  source "$root/tests/drivers/ferry.sh"

  for runtime in vere fief; do
    booted "$runtime" 409
    nec=$runtime-booted-409-nec
    if [[ $runtime == fief || ! -d $nec ]]; then
      rm -rf "$nec" "$runtime-booting"
      timed "${king[$runtime]}" -F nec -B "$cache/brass-409.pill" -c "$runtime-booting" -t -x </dev/null
      mv "$runtime-booting" "$nec"
    fi
    start_ferry "$runtime" "$runtime-booted-409"
    start_ferry "$runtime" "$nec" -nec
    enter "$runtime" ":ferry [%send ~nec 1]" "ferry: delivered"
    median enter "$runtime" ":ferry [%send ~nec 4.000.000]" "ferry: delivered"
    stop_ferries
    [[ $runtime == fief ]] || vere_seconds=$seconds
  done
  report "4 MB over Ames" 2
)
