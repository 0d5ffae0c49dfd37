/* chart.h - draws throughput over time. The lines stretch with the page, and the labels keep their size. */
#pragma once

#include "http/history.h"
#include "http/html.h"

void chart_draw(Html *html, ThroughputSeries series);
