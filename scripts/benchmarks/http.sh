# shellcheck shell=bash disable=SC2034,SC2154
# HTTP on a 409 ship, with wrk as a client that is logged in and keeps its connections.
heading HTTP Vere Fief Ratio Target

# RUNTIME URL BYTES; has Eyre cache a page of that size.
cache_page() {
  local page
  page=$(head -c "$3" /dev/zero | tr '\0' x)
  echo "[%ovum %e /bench %set-response '$2' ~ & %payload [200 ~] ~ $3 '$page']" |
    "${king[fief]}" send "$1-running" - >/dev/null
}

# RUNTIME URL BYTES CONNECTIONS; gives the seconds for each request. Every run has a fresh pier.
serve() {
  rm -rf "$1-running"
  cp -a "$1-booted-409" "$1-running"
  sync -f .
  start_ship "$1"
  local site cookie
  until grep -qs public "$1-running/.http.ports"; do sleep 0.1; done
  site=http://127.0.0.1:$(awk '/public/ { print $1 }' "$1-running/.http.ports")
  # Every fake ~zod has this code.
  cookie=$(curl -s --noproxy '*' -o /dev/null -w '%header{set-cookie}' \
    -d password=lidlut-tabwed-pillex-ridrup "$site/~/login")
  local request=(-H "Cookie: ${cookie%%;*}" "$site$2")
  [[ $2 == /~/* ]] || cache_page "$@"
  [[ $(curl -sf --noproxy '*' "${request[@]}" | wc -c) == "$3" ]] || fail_with_log "$1 did not serve $2"
  wrk -t 1 -c "$4" -d 1s "${request[@]}" >output
  wrk -t 1 -c "$4" -d 4s "${request[@]}" >output
  ! grep -E 'Non-2xx|Socket errors' output || fail_with_log "$1 failed some requests for $2"
  seconds=$(calculate "1 / $(awk '/^Requests\/sec/ { print $2 }' output)")
  stop_ship
}

booted vere 409
booted fief 409
for connections in 1 16; do
  both serve /~/name 4 "$connections"
  report "Served by Arvo, $connections at a time" 4 show_rate
  both serve /small.js 1024 "$connections"
  report "Cached, 1 KiB, $connections at a time" 1.5 show_rate
  both serve /large.js 262144 "$connections"
  report "Cached, 256 KiB, $connections at a time" 1.5 show_rate
done
