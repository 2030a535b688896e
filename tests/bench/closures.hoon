::  Closures: an expression compiled to nested gates, so that call sites see many batteries.
=>  |%
    +$  expr
      $~  [%lit 0]
      $%  [%lit n=@]
          [%var index=@]
          [%let value=expr body=expr]
          [%if test=expr yes=expr no=expr]
          [%op name=?(%add %mul %mix %max) a=expr b=expr]
      ==
    +$  code  $-((list @) @)
    ++  compile
      |=  e=expr
      ^-  code
      ?-    -.e
          %lit  |=((list @) n.e)
          %var  |=(env=(list @) (snag index.e env))
          %let
        =/  [value=code body=code]  [$(e value.e) $(e body.e)]
        |=(env=(list @) (body [(value env) env]))
      ::
          %if
        =/  [test=code yes=code no=code]  [$(e test.e) $(e yes.e) $(e no.e)]
        |=(env=(list @) ?:(=(0 (mod (test env) 2)) (yes env) (no env)))
      ::
          %op
        =/  [a=code b=code]  [$(e a.e) $(e b.e)]
        =/  op=$-([@ @] @)  ?-(name.e %add add, %mul mul, %mix mix, %max max)
        |=(env=(list @) (mod (op (a env) (b env)) 65.521))
      ==
    ++  invent
      |=  [seed=@ depth=@]
      ^-  expr
      =/  pick  (mug seed)
      ?:  =(0 depth)  ?:(=(0 (mod pick 3)) [%lit (mod pick 100)] [%var (mod pick 2)])
      =/  part  |=(n=@ ^$(seed (add pick n), depth (dec depth)))
      ?+  (mod pick 6)  [%op %add (part 1) (part 2)]
        %0  [%let (part 1) (part 2)]
        %1  [%if (part 1) (part 2) (part 3)]
        %2  [%op %mul (part 1) (part 2)]
        %3  [%op %mix (part 1) (part 2)]
        %4  [%op %max (part 1) (part 2)]
      ==
    --
=/  program  (compile (invent 1 7))
(roll (gulf 1 20.000) |=([x=@ sum=@] (add sum (program ~[x (mod sum 1.000)]))))
