::  The starter kernel: a durable store with timers, a terminal and web pages.
::
::    It is compiled against an empty subject, so this file holds all the code that it runs.
::    It has five layers, each seeing those above it: a library, text, a tree, the application,
::    and the four arms that a runtime calls. To write a kernel of your own, replace the fourth.
::
::  1. The library.
::
::    Nock can only add one, so arithmetic is defined by counting. The ~% and ~/ hints name each
::    arm, so that the runtime can put native code (a jet) in its place. Fief and Vere both know
::    these names under the root [%a 50].
::
=>  %a50
=>  ~%  %a.50  ~  ~
    |%
    ++  list  |$  [item]  $@(~ [i=item t=(list item)])
    ++  unit  |$  [item]  $@(~ [~ u=item])
    +$  tape  (list @)
    ::
    ++  lth
      ~/  %lth
      |=  [a=@ b=@]
      =|  n=@
      |-  ^-  ?
      ?:  =(n b)  |
      ?:  =(n a)  &
      $(n +(n))
    ::
    ++  add
      ~/  %add
      |=  [a=@ b=@]
      =|  n=@
      |-  ^-  @
      ?:(=(n b) a $(n +(n), a +(a)))
    ::
    ++  sub
      ~/  %sub
      |=  [a=@ b=@]
      ?<  (lth a b)
      =|  n=@
      |-  ^-  @
      ?:(=(a b) n $(n +(n), b +(b)))
    ::
    ++  mul
      ~/  %mul
      |=  [a=@ b=@]
      =|  [n=@ sum=@]
      |-  ^-  @
      ?:(=(n a) sum $(n +(n), sum (add sum b)))
    ::
    ++  div
      ~/  %div
      |=  [a=@ b=@]
      ?<  =(0 b)
      =|  n=@
      |-  ^-  @
      ?:((lth a b) n $(n +(n), a (sub a b)))
    --
::
::  2. Text.
::
::    A cord is an atom whose bytes, lowest first, are text. A tape is a list of bytes. Octets are
::    a length and a cord, the form of an HTTP body.
::
=>  |%
    +$  octets  [size=@ data=@]
    ::  +join: tapes, end to end
    ::
    ++  join
      |=  parts=(list tape)
      ^-  tape
      ?~  parts  ~
      ?~  i.parts  $(parts t.parts)
      [i.i.parts $(parts [t.i.parts t.parts])]
    ::  +decimal: the digits of a number
    ::
    ++  decimal
      |=  n=@
      =|  digits=tape
      |-  ^-  tape
      =/  rest  (div n 10)
      =.  digits  [(add '0' (sub n (mul 10 rest))) digits]
      ?:(=(0 rest) digits $(n rest))
    ::  +literal: any noun, as Hoon would read it
    ::
    ++  literal
      |=  noun=*
      =/  after=tape  ~
      =/  is-tail=?  |
      |-  ^-  tape
      ?@  noun  (join (decimal noun) after ~)
      ?.  is-tail  ['[' $(is-tail &, after [']' after])]
      $(noun -.noun, is-tail |, after [' ' $(noun +.noun)])
    ::  +fits: whether a noun has no more than so many cells and bytes, however it is shared
    ::
    ++  fits
      |=  [room=@ nouns=(list *)]
      ^-  ?
      ?~  nouns  &
      =/  cost  ?^(i.nouns 1 (measure i.nouns))
      ?:  (lth room cost)  |
      $(room (sub room cost), nouns ?@(i.nouns t.nouns [-.i.nouns +.i.nouns t.nouns]))
    ::  +measure: the bytes in a cord
    ::
    ++  measure
      |=  cord=@
      ^-  @
      ?:  =(0 cord)  0
      =/  [size=@ power=@]  [1 256]
      |-  ^-  @
      =/  square  (mul power power)
      ?:  (lth cord square)  (add size (measure (div cord power)))
      $(size (add size size), power square)
    ::
    ++  to-tape
      |=  cord=@
      ^-  tape
      ?:  =(0 cord)  ~
      =/  rest  (div cord 256)
      [(sub cord (mul 256 rest)) $(cord rest)]
    ::
    ++  to-octets
      |=  text=tape
      ^-  octets
      %-  glue
      |-  ^-  (list octets)
      ?~(text ~ [[1 i.text] $(text t.text)])
    ::  +glue: octets, end to end. Joining them in pairs keeps the numbers small until the last.
    ::
    ++  glue
      |=  parts=(list octets)
      ^-  octets
      ?~  parts  [0 0]
      ?~  t.parts  i.parts
      %-  glue
      =/  rest=(list octets)  parts
      |-  ^-  (list octets)
      ?.  ?=([* * *] rest)  rest
      :_  $(rest t.t.rest)
      [(add size.i.rest size.i.t.rest) (add data.i.rest (mul (scale size.i.rest) data.i.t.rest))]
    ::  +scale: 256 to a power
    ::
    ++  scale
      |=  size=@
      ^-  @
      ?:  =(0 size)  1
      =/  half  (div size 2)
      =/  root  $(size half)
      (mul (mul root root) ?:(=(size (add half half)) 1 256))
    ::  +before: a tape up to the first of this byte
    ::
    ++  before
      |=  [end=@ text=tape]
      ^-  tape
      ?~  text  ~
      ?:(=(end i.text) ~ [i.text $(text t.text)])
    ::  +unescape: part of a URL, with each %20 or the like as its byte
    ::
    ++  unescape
      |=  text=tape
      ^-  tape
      ?~  text  ~
      ?.  ?=([%'%' * * *] text)  [i.text $(text t.text)]
      =/  digit  |=(c=@ (sub c ?:((lth c 'A') 48 ?:((lth c 'a') 55 87))))
      ?:  |((lth i.t.text '0') (lth i.t.t.text '0'))  [i.text $(text t.text)]
      [(add (mul 16 (digit i.t.text)) (digit i.t.t.text)) $(text t.t.t.text)]
    --
::
::  3. A search tree from atoms to nouns.
::
::    It is balanced by weight: neither side of a node is over three times as heavy as the other.
::    A change takes logarithmic time, and shares all but one path with the tree before it.
::
=>  |%
    +$  entry  [key=@ value=*]
    +$  tree   $~(~ $@(~ [size=@ =entry left=tree right=tree]))
    ::
    ++  count   |=(t=tree ?~(t 0 size.t))
    ++  weight  |=(t=tree +((count t)))
    ::
    ++  node
      |=  [=entry left=tree right=tree]
      ^-  tree
      [+((add (count left) (count right))) entry left right]
    ::  +balance: a node, rotated if one side has gained or lost one entry too many
    ::
    ++  balance
      |=  [top=entry l=tree r=tree]
      ^-  tree
      ?:  (lth (mul 3 (weight l)) (weight r))
        ?>  ?=(^ r)
        ?:  (lth (weight left.r) (mul 2 (weight right.r)))
          (node entry.r (node top l left.r) right.r)
        ?>  ?=(^ left.r)
        (node entry.left.r (node top l left.left.r) (node entry.r right.left.r right.r))
      ?:  (lth (mul 3 (weight r)) (weight l))
        ?>  ?=(^ l)
        ?:  (lth (weight right.l) (mul 2 (weight left.l)))
          (node entry.l left.l (node top right.l r))
        ?>  ?=(^ right.l)
        (node entry.right.l (node entry.l left.l left.right.l) (node top right.right.l r))
      (node top l r)
    ::
    ++  get
      |=  [t=tree key=@]
      ^-  (unit *)
      ?~  t  ~
      ?:  =(key key.entry.t)  [~ value.entry.t]
      $(t ?:((lth key key.entry.t) left.t right.t))
    ::
    ++  put
      |=  [t=tree new=entry]
      ^-  tree
      ?~  t  (node new ~ ~)
      ?:  =(key.new key.entry.t)  t(entry new)
      ?:  (lth key.new key.entry.t)
        (balance entry.t $(t left.t) right.t)
      (balance entry.t left.t $(t right.t))
    ::
    ++  del
      |=  [t=tree key=@]
      ^-  tree
      ?~  t  ~
      ?:  (lth key key.entry.t)  (balance entry.t $(t left.t) right.t)
      ?.  =(key key.entry.t)  (balance entry.t left.t $(t right.t))
      =/  next  (first right.t)
      ?~  next  left.t
      (balance u.next left.t $(t right.t, key key.u.next))
    ::  +first: the entry with the lowest key
    ::
    ++  first
      |=  t=tree
      ^-  (unit entry)
      ?~  t  ~
      ?~(left.t [~ entry.t] $(t left.t))
    ::
    ++  keys
      |=  t=tree
      =|  after=(list @)
      |-  ^-  (list @)
      ?~  t  after
      $(t left.t, after [key.entry.t $(t right.t)])
    --
::
::  4. The application.
::
::    An event is a wire, which says where it comes from, and a card, which says what happened.
::    Effects have the same shape. If an event crashes, the state stays as it was.
::
=>  |%
    +$  ovum    [wire=* card=*]
    +$  change  $%([%put key=@ value=*] [%del key=@])
    ::  .timers maps a date to the change that is due then.
    ::
    +$  state   [%0 store=tree timers=tree]
    ::
    ++  app
      |_  [now=@da state]
      +*  same  `state`+<+
      ::  +event: the effects of an event, and the state after it
      ::
      ::    The head of an event's wire names a part of Arvo, and is not on a reply's wire.
      ::
      ++  event
        |=  ovum
        ^-  [(list ovum) state]
        ?>  ?=(^ wire)
        ?:  ?=([%store *] +.wire)  (on-store card)
        ?+    card  ~>(%mean.'starter: unknown event' !!)
            [%wake *]  on-wake
            [%hail *]  [[(print [status help]) ~] same]
            [%belt *]  [(on-key +.card) same]
            [?(%request %request-local) *]  [[[+.wire (on-request +.card)] ~] same]
        ::
        ::  Drivers announce themselves at every start, and some wait for an answer.
        ::
            [%boat *]  [[[+.wire %hill ~] ~] same]
            [%born *]
          :_  same
          ?+  -.wire  ~
            %b  [alarm ~]
            %e  [[+.wire %set-config ~ | | |] ~]
          ==
        ::
        ::  A runtime sends %crud in place of an event that crashed. If that succeeded, the
        ::  sender would be told that its event was done. So it must crash too.
        ::
            [%crud *]  ~>(%mean.'starter: the event was refused' !!)
        ::
        ::  What runtimes tell every kernel, and this one has no use for.
        ::
            [?(%wyrd %whom %wack %verb %boot %trim %blew %live %done %hear %heer) *]  [~ same]
            [%cancel-request *]  [~ same]
        ==
      ::
      ++  on-store
        |=  card=*
        ^-  [(list ovum) state]
        ?:  ?=(change card)  [~ (apply card)]
        ?.  ?=([%wait seconds=@ change] card)
          ~>  %mean.'starter: expected [%put key value], [%del key] or [%wait seconds change]'
          !!
        =/  due=@  (add now (mul seconds.card ~s1))
        |-
        ?^  (get timers due)  $(due +(due))
        =.  timers  (put timers due +>.card)
        [[alarm ~] same]
      ::
      ++  apply
        |=  =change
        ^-  state
        ?-  -.change
          %put  [%0 (put store key.change value.change) timers]
          %del  [%0 (del store key.change) timers]
        ==
      ::  +on-wake: make the changes that are due, oldest first
      ::
      ++  on-wake
        ^-  [(list ovum) state]
        =/  next  (first timers)
        ?~  next  [[alarm ~] same]
        ?:  (lth now key.u.next)  [[alarm ~] same]
        =.  timers  (del timers key.u.next)
        on-wake(+<+ (apply ;;(change value.u.next)))
      ::  +alarm: the runtime keeps one timer, which this effect sets or cancels
      ::
      ++  alarm
        ^-  ovum
        =/  next  (first timers)
        [/behn %doze ?~(next ~ [~ key.u.next])]
      ::
      ++  on-key
        |=  belt=*
        ^-  (list ovum)
        ?+  belt  ~
          [%ret ~]        [(print status ~) ~]
          [%mod %ctl %d]  [[/term/1 %logo ~] ~]
        ==
      ::
      ++  print
        |=  lines=(list tape)
        ^-  ovum
        :+  /term/1  %blit
        |-  ^-  (list *)
        ?~(lines ~ [[%put i.lines] [%nel ~] $(lines t.lines)])
      ::  +on-request: answer HTTP. There is no login, so nothing can be changed this way.
      ::
      ++  on-request
        |=  request=*
        ?>  ?=([secure=@ address=* method=@ url=@ headers=* *] request)
        =/  [code=@ body=octets]
          ?.  ?=(?(%'GET' %'HEAD') method.request)  (line 405 "These pages can only be read.")
          ?.  (fits 4.096 url.request ~)  (line 414 "The URL is too long.")
          ?:  (is-misdirected address.request headers.request)
            (line 403 "Ask for this page at localhost.")
          (page (before '?' (to-tape url.request)))
        =/  headers
          :~  ['content-type' 'text/plain; charset=utf-8']
              ['x-content-type-options' 'nosniff']
              ['allow' 'GET, HEAD']
          ==
        [%response %start [code headers] [~ body] &]
      ::  +is-misdirected: a web site can point its own name at this machine, to read from it
      ::
      ++  is-misdirected
        |=  [address=* headers=*]
        ^-  ?
        ?.  &(=([%ipv4 0x7f00.0001] address) ?=([[%host @] *] headers))  |
        ?.  (fits 64 ->.headers ~)  &
        =/  host  (before ':' (to-tape ->.headers))
        ?:  =("localhost" host)  |
        ::  Digits and dots make an address, which no site can own.
        ::
        |-  ^-  ?
        ?~(host | |((lth '9' i.host) $(host t.host)))
      ::
      ++  page
        |=  path=tape
        ^-  [@ octets]
        ?:  =("/" path)  (line 200 status)
        ?:  =("/keys" path)  key-page
        ?:  ?=([%'/' %s %t %o %r %e %'/' *] path)  (value-page & t.t.t.t.t.t.t.path)
        ?:  ?=([%'/' %n %o %u %n %'/' *] path)  (value-page | t.t.t.t.t.t.path)
        (line 404 "There is no such page. Try /keys, /store/KEY or /noun/KEY.")
      ::
      ++  key-page
        ^-  [@ octets]
        ?:  (lth 10.000 (count store))  (line 500 "There are too many keys. Use king send.")
        =/  rest  (keys store)
        :-  200
        %-  glue
        |-  ^-  (list octets)
        ?~(rest ~ [[(measure i.rest) i.rest] [1 '\0a'] $(rest t.rest)])
      ::
      ++  value-page
        |=  [as-bytes=? key=tape]
        ^-  [@ octets]
        =/  found  (get store data:(to-octets (unescape key)))
        ?~  found  (line 404 "There is no such key.")
        ?:  &(as-bytes ?=(@ u.found))  [200 (measure u.found) u.found]
        ?.  (fits 16.384 u.found ~)  (line 500 "The value is too large to print. Use king send.")
        (line 200 (literal u.found))
      ::
      ++  line  |=([code=@ text=tape] [code (to-octets (join text "\0a" ~))])
      ::
      ++  status
        ^-  tape
        %-  join
        :~  "Starter kernel. Keys: "  (decimal (count store))
            ". Timers: "  (decimal (count timers))  "."
        ==
      ::
      ++  help
        ^-  (list tape)
        :~  "Try these in another terminal, with this pier's folder for PIER:"
            "  king send PIER '[%ovum %$ /store %put %greeting %hello]'"
            "  king send PIER '[%peek 0 /store/greeting]'"
            "Enter counts again. Ctrl-D stops."
        ==
      ::  +read: the answer to a query, which cannot change the state
      ::
      ++  read
        |=  query=*
        ^-  (unit [%noun *])
        ?+    query  ~
            [%0 %keys ~]  [~ %noun (keys store)]
            [%0 %store key=@ ~]
          =/  found  (get store key.query)
          ?~(found ~ [~ %noun u.found])
        ==
      --
    ::  +scot: an atom as a cord. Vere wants that only for names, so every aura is decimal.
    ::
    ++  scot  |=([aura=@ atom=@] data:(to-octets (decimal atom)))
    ::  +mook: turn the frames of a crash into lines to print. Only messages are kept.
    ::
    ++  mook
      |=  [%2 frames=(list [tag=@ data=*])]
      :-  %2
      |-  ^-  (list @)
      ?~  frames  ~
      ?.  ?=([%mean @] i.frames)  $(frames t.frames)
      [data.i.frames $(frames t.frames)]
    --
::
::  5. The runtime's interface.
::
::    A runtime finds these arms by position, and the compiler places arms by name. So this core
::    must have exactly these four, which gives +load axis 4, +wish 10, +peek 22 and +poke 23.
::
=|  current=state
|%
::  +load: take over the state of an earlier kernel
::
++  load  |=(old=state ..load(current old))
::  +wish: Arvo compiles any Hoon here. Runtimes need only +mook and +scot.
::
++  wish  |=(text=@ ?+(text !! %mook mook, %scot scot))
::  +peek: read. Only the ship itself may, and it asks with the gang [~ ~].
::
++  peek
  |=  [gang=* query=*]
  ?.  =([~ ~] gang)  ~
  (~(read app *@da current) query)
::  +poke: run one event, giving its effects and the next kernel
::
++  poke
  |=  [now=@da =ovum]
  ^-  ^
  =^  effects  current  (~(event app now current) ovum)
  [effects ..poke]
--
