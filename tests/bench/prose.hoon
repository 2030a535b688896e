::  Text as tapes: split into words, count them, and wrap lines.
=>  |%
    ++  split
      |=  text=tape
      =|  [word=tape words=(list tape)]
      |-  ^-  (list tape)
      =*  ended  ?~(word words [(flop word) words])
      ?~  text  (flop `(list tape)`ended)
      ?:  |(&((gte i.text 'a') (lte i.text 'z')) &((gte i.text '0') (lte i.text '9')))
        $(text t.text, word [i.text word])
      $(text t.text, word ~, words ended)
    ++  tally
      |=  words=(list tape)
      %+  roll  words
      |=  [word=tape counts=(map @t @ud)]
      =/  key  (crip word)
      (~(put by counts) key +((~(gut by counts) key 0)))
    ++  wrap
      |=  [width=@ud words=(list tape)]
      =|  [line=tape lines=wain]
      |-  ^-  wain
      ?~  words  (flop [(crip line) lines])
      ?:  =(~ line)  $(words t.words, line i.words)
      ?:  (gte (add (lent line) (lent i.words)) width)
        $(line ~, lines [(crip (cuss line)) lines])
      $(words t.words, line "{line} {i.words}")
    --
=/  text=tape
  %-  zing
  %+  turn  (gulf 1 10.000)
  |=  n=@
  "On day {(a-co:co (mod n 365))}, the Ship {(trip (tod:po (mod n 256)))} sailed; it carried salt, rope and news. "
=/  words   (split (cass text))
=/  ranked  (sort ~(tap by (tally words)) |=([a=[@t n=@] b=[@t n=@]] (gth n.a n.b)))
(mug (scag 10 ranked) (of-wain:format (wrap 72 words)) (find "no such words" text))
