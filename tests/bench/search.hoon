::  Sets, queues and jugs: breadth-first search of a graph, and set algebra on the results.
=/  size  4.000
=/  edges=(jug @ @)
  %+  roll  (gulf 0 (dec size))
  |=  [n=@ edges=(jug @ @)]
  (~(gas ju edges) (turn `(list @)`~[3 7 31] |=(k=@ [n (mod (add k (mul k n)) size)])))
=/  near
  |=  [start=@ limit=@]
  =/  seen=(set @)  (silt ~[start])
  =/  todo=(qeu @)  (~(put to *(qeu @)) start)
  |-  ^-  (set @)
  ?:  |(=(0 limit) =(~ todo))  seen
  =^  here=@  todo  ~(get to todo)
  =/  fresh  (~(dif in (~(get ju edges) here)) seen)
  %=  $
    limit  (dec limit)
    seen   (~(uni in seen) fresh)
    todo   (~(gas to todo) ~(tap in fresh))
  ==
=/  sets  (turn (gulf 1 28) |=(start=@ (near start (div size 4))))
%-  mug
%+  turn  sets
|=(found=(set @) ~(wyt in (~(int in found) (snag 0 sets))))
