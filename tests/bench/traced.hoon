::  A stack machine compiled with stack traces on, as Arvo and its apps are.
!:
=>  |%
    +$  op
      $%  [%push n=@]  [%load slot=@tas]  [%save slot=@tas]
          [%math name=?(%add %mul %div %mod)]
          [%jump to=@]  [%when-equal to=@]  [%halt ~]
      ==
    +$  machine  [at=@ stack=(list @) slots=(map @tas @)]
    ++  pop
      |=  stack=(list @)
      ^-  [@ (list @)]
      ~|  %stack-underflow
      ?>(?=(^ stack) stack)
    ++  run
      |=  [code=(map @ op) machine]
      ^-  (map @tas @)
      =/  =op  ~|([%bad-address at] (~(got by code) at))
      =.  at  +(at)
      ?-    -.op
          %halt  slots
          %jump  $(at to.op)
          %push  $(stack [n.op stack])
          %load  $(stack [~|(unset+slot.op (~(got by slots) slot.op)) stack])
          %save
        =^  value  stack  (pop stack)
        $(slots (~(put by slots) slot.op value))
      ::
          %when-equal
        =^  b  stack  (pop stack)
        =^  a  stack  (pop stack)
        $(at ?:(=(a b) to.op at))
      ::
          %math
        =^  b  stack  (pop stack)
        =^  a  stack  (pop stack)
        =/  c  ?-(name.op %add (add a b), %mul (mul a b), %div (div a b), %mod (mod a b))
        $(stack [c stack])
      ==
    --
::  The steps that the Collatz sequence from n takes to reach 1.
=/  collatz=(list op)
  :~  load+%n  push+1  when-equal+25
      load+%steps  push+1  math+%add  save+%steps
      load+%n  push+2  math+%mod  push+0  when-equal+20
      load+%n  push+3  math+%mul  push+1  math+%add  save+%n  jump+0  halt+~
      load+%n  push+2  math+%div  save+%n  jump+0  halt+~
  ==
=/  code=(map @ op)  (malt p:(spin collatz 0 |=([=op at=@] [[at op] +(at)])))
%+  roll  (gulf 1 1.000)
|=  [n=@ sum=@]
(add sum (~(got by (run code 0 ~ (malt `(list [@tas @])`~[n+n steps+0]))) %steps))
