::  Allocation: a red-black tree that lives on, and complete trees that die young.
=>  |%
    +$  rb  $~(~ $@(~ [red=? l=rb key=@ r=rb]))
    ++  balance
      |=  t=[red=? l=rb key=@ r=rb]
      ^-  rb
      ?:  red.t  t
      ?:  ?=([%& [%& *] *] l.t)    [& l.l.t(red |) key.l.t [| r.l.t key.t r.t]]
      ?:  ?=([%& * @ [%& *]] l.t)  [& [| l.l.t key.l.t l.r.l.t] key.r.l.t [| r.r.l.t key.t r.t]]
      ?:  ?=([%& [%& *] *] r.t)    [& [| l.t key.t l.l.r.t] key.l.r.t [| r.l.r.t key.r.t r.r.t]]
      ?:  ?=([%& * @ [%& *]] r.t)  [& [| l.t key.t l.r.t] key.r.t r.r.t(red |)]
      t
    ++  insert
      |=  [t=rb new=@]
      ^-  rb
      =-  ?~(- ~ -(red |))
      |-  ^-  rb
      ?~  t  [& ~ new ~]
      ?:  =(new key.t)  t
      (balance ?:((lth new key.t) t(l $(t l.t)) t(r $(t r.t))))
    ++  grow
      |=  [depth=@ n=@]
      ^-  (tree @)
      ?:  =(0 depth)  ~
      [n $(depth (dec depth), n +(n)) $(depth (dec depth))]
    ++  total
      |=  t=(tree @)
      ^-  @
      ?~(t 0 :(add n.t $(t l.t) $(t r.t)))
    --
=|  [i=@ sum=@ t=rb]
|-  ^-  @
?:  =(i 80.000)  (mug sum t)
=?  sum  =(0 (mod i 100))  (add sum (total (grow 11 i)))
$(i +(i), t (insert t (mod (mul i 2.654.435.761) 100.000.007)))
