# shellcheck shell=bash disable=SC2154
# How time and memory grow with the size of a program.
heading "Fief at each size: seconds, peak MB" "a tenth" "as written" "tenfold" "time, last two"
while IFS=$'\t' read -r name size small large; do
  program=$(<"$programs/$name") cells=() times=()
  for text in "$small" "$size" "$large"; do
    echo "${program/"$size"/$text}" >"sized-$name"
    check=()
    # Vere checks the small size. At the large one it would take half a minute for each.
    [[ $text != "$small" ]] || { evaluate vere "sized-$name" && check=("$value"); }
    median evaluate fief "sized-$name" "${check[@]}"
    times+=("$(less_start_up "$seconds" "$fief_start_up")")
    cells+=("$(printf '%.3f, %d' "${times[-1]}" "$megabytes")")
  done
  row "$name" "${cells[@]}" "$(show_ratio "$(calculate "${times[2]} / ${times[1]}")")"
done <"$programs/sizes.tsv"
