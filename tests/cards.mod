* BSIM3 cards of an imaginary 5 V process, with round figures. They are our own, and describe no foundry's.
.model nfet nmos (level=49 version=3.1 tnom=27 tox=1.4e-8 nch=1.7e17 xj=1.5e-7
+ vth0=0.72 k1=0.8 k2=-0.07 k3=20 w0=1e-8 nlx=1e-9 u0=450 ua=1e-13 ub=1.5e-18 uc=1e-11 vsat=1.6e5
+ a0=0.7 ags=0.1 keta=0 rdsw=1300 wint=2.5e-7 lint=4e-8 voff=0 nfactor=1 eta0=0.02 pclm=2.5 pdiblc1=0 pdiblc2=2e-3
+ pscbe1=6e8 pscbe2=1e-5)
.model pfet pmos (level=49 version=3.1 tnom=27 tox=1.4e-8 nch=1.7e17 xj=1.5e-7
+ vth0=-0.9 k1=0.55 k2=0.01 k3=5 w0=1e-8 nlx=1e-8 u0=210 ua=3e-9 ub=1e-21 uc=-5e-11 vsat=1.7e5
+ a0=0.85 ags=0.1 keta=0 rdsw=2800 wint=3e-7 lint=5e-8 voff=-0.05 nfactor=1 eta0=0.1 dsub=1 pclm=2.2 pdiblc1=0.05
+ pdiblc2=3e-3 pscbe1=6e9 pscbe2=1e-9)
