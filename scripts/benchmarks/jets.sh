# shellcheck shell=bash disable=SC2154,SC2034
# Every label that Vere jets, on small and large input, in a thread on a 409 ship. Whether Fief has
# a jet for it or compiles its Nock makes no difference here.
jet_cases=$root/tests/jets/bench/cases.tsv
jet_table=$root/build/bench-jets.tsv
[[ -d $cache/arvo-409 ]] || fail "$cache/arvo-409 is missing; see docs/benchmarks.md"

# The first round compiles, probes and touches memory. The faster of the two counts.
{
  printf '%s' "[%fyrd %base %eval %noun %ted-eval '"
  "$root/tests/jets/bench/program" "$cache/arvo-409" 2 <"$jet_cases" |
    sed "s/[\\\\']/\\\\&/g; s/\$/\\\\0a/" | tr -d '\n'
  echo "']"
} >jets-request

for runtime in vere fief; do
  booted "$runtime" 409
  rm -rf "$runtime-running"
  cp -a "$runtime-booted-409" "$runtime-running"
  start_ship "$runtime"
  until [[ -S $runtime-running/.urb/conn.sock ]]; do sleep 0.1; done
  "${king[fief]}" send "$runtime-running" - <jets-request >output ||
    fail_with_log "$runtime failed the jets' cases"
  stop_ship
  sed 's/\x1b\[[0-9;]*m//g' log | tr -d '\r' | grep -aE '^[0-9]+: (took|gives) ' >"jets-$runtime"
done

# A time reads as µs/12, ms/1.234 or s/1.234.567, so its digits are microseconds.
awk -F'\t' -v OFS='\t' '
  FILENAME ~ /^jets-/ {
    split($0, words, /:? /)
    key = FILENAME SUBSEP words[1]
    if (words[2] == "gives") { mugs[key] = mugs[key] words[3]; next }
    gsub(/[^0-9]/, "", words[3])
    if (!(key in best) || words[3] + 1 < best[key]) best[key] = words[3] + 1
    next
  }
  mugs["jets-vere", FNR] == "" || mugs["jets-vere", FNR] != mugs["jets-fief", FNR] {
    print "the products differ for " $1 " " $2 ", " $3 >"/dev/stderr"
    exit 1
  }
  {
    vere = best["jets-vere", FNR] / $4
    fief = best["jets-fief", FNR] / $4
    print $1, $2, $3, vere, fief, vere / fief
  }
' jets-vere jets-fief "$jet_cases" >"$jet_table" || fail "a jet gave a wrong result"

show_microseconds() { printf '%.3f us' "$1"; }

heading "Jets: geometric mean of each family" Vere Fief Ratio Target
while IFS=$'\t' read -r name vere_seconds seconds; do
  report "$name" 1 show_microseconds
done < <(awk -F'\t' -v OFS='\t' '
  { name = $1 ", " $3 }
  !count[name]++ { names[++total] = name }
  { vere[name] += log($4); fief[name] += log($5) }
  END {
    for (i = 1; i <= total; ++i) {
      name = names[i]
      print name " (" count[name] ")", exp(vere[name] / count[name]), exp(fief[name] / count[name])
    }
  }' "$jet_table")

heading "Jets: the ten least ratios" Vere Fief Ratio ""
while IFS=$'\t' read -r family label size vere_seconds seconds ratio; do
  row "$family: $label, $size" "$(show_microseconds "$vere_seconds")" \
    "$(show_microseconds "$seconds")" "$(printf '%.2fx' "$ratio")" ""
done < <(sort -t$'\t' -g -k6 "$jet_table" | sed -n 1,10p)
echo "Every case is in $jet_table"
