::  A kernel for testing drivers. It does what it is told, and remembers what it hears.
::
::    Orders come on the wire /puppet:
::
::      [%emit effects]           give these effects, each [wire card]
::      [%upon tag cards]         from now on, answer an event with this tag, on its own wire
::      [%fail tag]               from now on, crash on an event with this tag
::      [%know gang query answer] from now on, give this answer to this peek
::      [%forget ~]               forget the events so far
::
::    The peek [%heard tag] gives the other events with that tag, oldest first, as [wire card].
::
=>  |%
    ++  list  |$  [item]  $@(~ [i=item t=(list item)])
    +$  ovum   [wire=^ tag=@ data=*]
    +$  table  (list [key=* value=*])
    +$  state  [heard=(list ovum) habits=table facts=table]
    ::
    ++  find
      |=  [rows=table key=*]
      ^-  *
      ?~  rows  ~
      ?:(=(key key.i.rows) value.i.rows $(rows t.rows))
    ::
    ++  obey
      |=  [order=* was=state]
      ^-  [* state]
      ?+  order  !!
        [%emit *]      [+.order was]
        [%upon ^]      [~ was(habits [+.order habits.was])]
        [%fail @]      [~ was(habits [[+.order %fail] habits.was])]
        [%know * * *]  [~ was(facts [[[+<.order +>-.order] +>+.order] facts.was])]
        [%forget ~]    [~ was(heard ~)]
      ==
    ::
    ++  hear
      |=  [=ovum was=state]
      ^-  [* state]
      =/  cards  (find habits.was tag.ovum)
      ?<  |(=(%fail cards) =(%crud tag.ovum))
      :_  was(heard [ovum heard.was])
      |-  ^-  *
      ?@(cards ~ [[+.wire.ovum -.cards] $(cards +.cards)])
    ::
    ++  recall
      |=  [heard=(list ovum) tag=*]
      =|  found=(list ovum)
      |-  ^-  (list ovum)
      ?~  heard  found
      $(heard t.heard, found ?:(=(tag tag.i.heard) [i.heard found] found))
    --
=|  current=state
|%
++  load  |=(old=state ..load(current old))
++  wish  |=(text=@ |=(* [%2 ~]))
++  peek
  |=  [gang=* query=*]
  ?.  ?=([%heard @] query)  (find facts.current gang query)
  [~ %noun (recall heard.current +.query)]
::
++  poke
  |=  [now=@da =ovum]
  ^-  ^
  =^  effects  current
    ?:(=(/puppet +.wire.ovum) (obey +.ovum current) (hear ovum current))
  [effects ..poke]
--
