::  An agent for the tests and benchmarks, on zuse 417 and later.
::
::    :ferry [%send ~nec 1.000]    sends that many bytes to the same agent on another ship
::    :ferry 'any atom'            receives it
::    /x/state                     [delivered received checksum]
::
/+  default-agent
=|  state=[delivered=@ud received=@ud checksum=@ud]
^-  agent:gall
|_  =bowl:gall
+*  this  .
    def   ~(. (default-agent this %|) bowl)
++  on-init  `this
++  on-save  !>(state)
++  on-load
  |=  old=vase
  ~>  %slog.[0 'ferry: rebuilt']
  `this(state !<(_state old))
::
++  on-poke
  |=  [=mark =vase]
  ^-  (quip card:agent:gall _this)
  ?@  q.vase  `this(received.state (met 3 q.vase), checksum.state (mug q.vase))
  =/  order  ;;([%send to=@p size=@ud] q.vase)
  ::  A power of three has no pattern that would hide a misplaced fragment.
  ::
  =/  data  (con (bex (dec (mul 8 size.order))) (pow 3 (mul 5 size.order)))
  :_  this(checksum.state (mug data))
  [%pass /cargo %agent [to.order dap.bowl] %poke %noun !>(data)]~
::
++  on-agent
  |=  [=wire =sign:agent:gall]
  ?>  ?=([%poke-ack ~] sign)
  ~>  %slog.[0 'ferry: delivered']
  `this(delivered.state +(delivered.state))
::
++  on-peek   |=(* ``noun+!>(state))
++  on-watch  on-watch:def
++  on-leave  on-leave:def
++  on-arvo   on-arvo:def
++  on-fail   on-fail:def
--
