"use client";
import { useEffect } from "react";
import { run } from "../bundled.js";
import { show } from "../check.js";

export default function Page() {
  useEffect(() => void show(run), []);
  return null;
}
