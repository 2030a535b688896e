# shellcheck shell=bash disable=SC2154
# Cloning and hibernation, which Vere lacks.
clone_count=200
fief=${king[fief]}
nothing=('[%ovum %$ /arvo %verb ~ 0]' '[%ovum %$ /store %put %key 1]')

clone() {
  rm -rf clone
  timed "$fief" clone "$@" clone
}

# PIER...; the kings and their serfs.
processes_of() {
  local pier id
  for pier; do
    id=$(<"$pier/.fief/lock")
    echo "$id" "$(<"/proc/$id/task/$id/children")"
  done
}

# PIER...; their memory in MiB. A page that several processes map counts once.
memory_of() {
  local id
  for id in $(processes_of "$@"); do cat "/proc/$id/smaps_rollup"; done |
    awk '/^Pss:/ { total += $2 } END { printf "%.1f MiB", total / 1024 }'
}

await_hibernation() {
  local pier
  for pier; do
    until [[ $("$fief" health "$pier") == *hibernating* ]]; do sleep 0.1; done
  done
}

# A clone is thrown away, so it needs no last snapshot.
discard() {
  local pier
  for pier; do
    [[ -s $pier/.fief/lock ]] || continue
    kill -KILL "$(<"$pier/.fief/lock")"
    flock "$pier/.fief/lock" true
  done
  rm -rf "$@"
}

wake() {
  await_hibernation clone
  timed "$fief" send clone "${nothing[0]}"
}

# LABEL IMAGE EVENT FLAG...; starts many clones, and has each run the event. Sets $crowd.
start_crowd() {
  mapfile -t crowd < <(seq -f 'crowd-%g' "$clone_count")
  printf '%s\n' "${crowd[@]}" >crowd
  timed xargs -a crowd -P "$(nproc)" -n 1 "$fief" clone "$2"
  row "$1 ship x$clone_count: cloning" "$(show_seconds "$seconds")" "" "" ""
  timed xargs -a crowd -P "$(nproc)" -n 1 "$fief" -d -p 0 --http-port 0 --snap-time 60 "${@:4}"
  row "$1 ship x$clone_count: starting" "$(show_seconds "$seconds")" "" "" ""
  timed xargs -a crowd -P "$(nproc)" -I PIER "$fief" send PIER "$3"
  row "$1 ship x$clone_count: an event each" "$(show_seconds "$seconds")" "" "" ""
}

# In a subshell, so that a failure leaves no ship running.
(
  trap 'discard clone crowd-*' EXIT
  heading "Images, in Fief" Time Memory "" Target
  booted fief 409
  median clone fief-booted-409
  row "Clone a 409 ship" "$(show_seconds "$seconds")" "" "" "1 s $(verdict "$seconds < 1")"
  median clone --at 20 fief-booted-409
  row "Clone it at an earlier event" "$(show_seconds "$seconds")" "" "" "1 s $(verdict "$seconds < 1")"

  clone fief-booted-409
  timed "$fief" -d --hibernate 2 clone
  median timed "$fief" send clone "${nothing[0]}"
  row "Awake: an event by king send; memory" "$(show_seconds "$seconds")" "$(memory_of clone)" "" ""
  median wake
  await_hibernation clone
  row "Hibernating: the same" "$(show_seconds "$seconds")" "$(memory_of clone)" "" ""
  discard clone

  start_crowd 409 fief-booted-409 "${nothing[0]}"
  row "409 ship x$clone_count: memory" "" "$(memory_of "${crowd[@]}")" "" ""
  discard "${crowd[@]}"

  rm -rf starter-image
  timed "$fief" -x --starter -c starter-image
  start_crowd Starter starter-image "${nothing[1]}" --hibernate 1
  await_hibernation "${crowd[@]}"
  row "Starter ship x$clone_count: memory, hibernating" "" "$(memory_of "${crowd[@]}")" "" ""
  discard "${crowd[@]}"
)
