::  A state machine on nested doors, in the style of a Gall agent: actions in, cards out.
=>  |%
    +$  account  [balance=@ud frozen=_| history=(list @ud)]
    +$  action
      $%  [%deposit who=@p amount=@ud]
          [%send from=@p to=@p amount=@ud]
          [%freeze who=@p on=?]
      ==
    +$  card   $%([%fact who=@p balance=@ud] [%nack who=@p why=term])
    +$  state  [%0 accounts=(map @p account) fees=@ud]
    ++  bank
      =|  cards=(list card)
      |_  state
      +*  this  .
      ++  abet  [(flop cards) `state`+<]
      ++  emit  |=(=card this(cards [card cards]))
      ++  poke
        |=  act=action
        ^+  this
        ?-    -.act
            %deposit  ac-abet:(ac-credit:(ac-abed:ac who.act) amount.act)
            %freeze   ac-abet:(ac-freeze:(ac-abed:ac who.act) on.act)
            %send
          =/  sender  (ac-abed:ac from.act)
          =/  fee  (max 1 (div amount.act 100))
          ?^  why=(ac-check:sender (add fee amount.act))
            (emit %nack from.act u.why)
          =.  this  ac-abet:(ac-debit:sender (add fee amount.act))
          =.  fees  (add fees fee)
          $(act [%deposit to.act amount.act])
        ==
      ++  ac
        |_  [who=@p account]
        ++  ac-core    .
        ++  ac-abed    |=(a=@p ac-core(who a, +<+ (~(gut by accounts) a *account)))
        ++  ac-abet    (emit(accounts (~(put by accounts) who +<+)) %fact who balance)
        ++  ac-note    ac-core(history (scag 4 `(list @ud)`[balance history]))
        ++  ac-credit  |=(n=@ud ac-note(balance (add balance n)))
        ++  ac-debit   |=(n=@ud ac-note(balance (sub balance n)))
        ++  ac-freeze  |=(on=? ac-core(frozen on))
        ++  ac-check
          |=  n=@ud
          ^-  (unit term)
          ?:  frozen  `%frozen
          ?:((lth balance n) `%insufficient ~)
        --
      --
    --
=|  [i=@ud sent=@ud books=state]
|-  ^-  @
?:  =(i 250.000)  (mug sent books)
=/  who=@p  `@`(mod (mul i 7.919) 509)
=/  act=action
  ?+  (mod i 8)  [%send who `@`(mod (mul i 31) 509) (mod i 700)]
    %0  [%deposit who (mod i 3.000)]
    %1  [%freeze who =(0 (mod i 5))]
  ==
=^  cards  books  abet:(~(poke bank books) act)
$(i +(i), sent (add sent (lent cards)))
