::  A gate from a kernel's source text to its pill.
::
::    The pill holds two formulas and no data. Both are compiled against a subject that has no
::    names in it, so nothing from the standard library can get in.
::
|=  source=@t
=/  compile  |=(code=hoon q:(~(mint ut %noun) %noun code))
::  A runtime runs the first formula on the rest of the log: the second formula, which builds the
::  kernel, and then the events. It takes the kernel from axis 7 of the product.
::
=/  lifecycle
  '''
  =/  kernel  .*(0 -)
  =/  events  +>
  |-  ^-  *
  ?@  events  [0 0 kernel]
  =/  poke  .*(kernel [9 23 0 1])
  $(events +.events, kernel +:.*(poke [9 2 10 [6 1 -.events] 0 1]))
  '''
[%pill %starter ~[(compile (ream lifecycle)) (compile (rain /starter/hoon source))] ~ ~]
