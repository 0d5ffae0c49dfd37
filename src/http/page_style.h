/* page_style.h - the status page's style sheet. */
#pragma once

/* clang-format off */
#define PAGE_STYLE \
    ":root{color-scheme:light dark;--page:#f5f4f0;--card:#fff;--ink:#1d1d1b;--dim:#66655f;--rule:#e3e1da;" \
        "--good:#1a7440;--warn:#965c00;--bad:#b3261e;--in:#1f66c1;--out:#c25410}" \
    "@media(prefers-color-scheme:dark){:root{--page:#161615;--card:#212120;--ink:#eceae4;--dim:#a3a199;" \
        "--rule:#373733;--good:#6fd08f;--warn:#ecb650;--bad:#ff8d82;--in:#7ab3f8;--out:#f5a065}}" \
    "*{box-sizing:border-box}" \
    "body{max-width:72rem;margin:0 auto;padding:1rem;background:var(--page);color:var(--ink);" \
        "font:15px/1.45 system-ui,sans-serif}" \
    "header{display:flex;flex-wrap:wrap;gap:.3rem 1rem;align-items:baseline;overflow-wrap:anywhere}" \
    "h1{margin:0;font-size:1.5rem}" \
    "h2{margin:0 0 .5rem;font-size:1.05rem}" \
    "a{color:var(--in)}" \
    "nav{display:flex;flex-wrap:wrap;gap:.5rem 1rem;align-items:center;margin-left:auto}" \
    "input,button{padding:.2rem .5rem;font:inherit}" \
    "section,.tiles div{padding:.8rem 1rem;background:var(--card);border:1px solid var(--rule);border-radius:8px}" \
    "section{margin-top:.8rem}" \
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(9.5rem,1fr));gap:.8rem;margin:.8rem 0 0}" \
    "dd{margin:0}" \
    "dd b{display:block;font-size:1.6rem;font-weight:600}" \
    "dt,th,.note,.x,.y{color:var(--dim);font-size:.87rem;font-weight:400}" \
    "p{margin:.4rem 0 0;overflow-wrap:anywhere}" \
    ".good{color:var(--good)}.warn{color:var(--warn)}.bad{color:var(--bad)}" \
    ".scroller{overflow-x:auto}" \
    "table{width:100%;border-collapse:collapse}" \
    "th,td{padding:.3rem 1.2rem .3rem 0;text-align:left;vertical-align:top;white-space:nowrap}" \
    "td{border-top:1px solid var(--rule)}" \
    "td.name{min-width:9rem;max-width:26rem;white-space:normal;overflow-wrap:anywhere;unicode-bidi:isolate}" \
    ".number{text-align:right;font-variant-numeric:tabular-nums}" \
    ".legend span{display:inline-block;margin-right:1rem}" \
    ".legend span::before{content:'';display:inline-block;width:1.2rem;margin:0 .4rem .25rem 0;border-top:3px solid}" \
    ".legend .out::before{border-top-style:dotted}" \
    ".in{color:var(--in)}.out{color:var(--out)}" \
    ".chart{display:grid;grid-template-columns:auto minmax(0,1fr);gap:.2rem .6rem;margin-top:1rem}" \
    ".y{display:flex;flex-direction:column;justify-content:space-between;margin:-.6rem 0;text-align:right}" \
    ".x{display:flex;grid-column:2;justify-content:space-between}" \
    "svg{width:100%;height:9rem;overflow:visible;fill:none}" \
    "svg *{vector-effect:non-scaling-stroke}" \
    "path{stroke:var(--rule)}" \
    "polyline{stroke:currentColor;stroke-width:2;stroke-linejoin:round}" \
    "polyline.out{stroke-dasharray:5 3}"
/* clang-format on */
