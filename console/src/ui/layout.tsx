import type { ReactNode } from "react";

export function Brand() {
  return (
    <a className="brand" href="#/">
      <img src="console/icon.svg" alt="" width={24} height={24} />
      Headgate
    </a>
  );
}

interface PageHeadProps {
  title: string;
  badge?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function PageHead({ title, badge, actions, children }: PageHeadProps) {
  return (
    <div className="page-head">
      <title>{`${title} · Headgate`}</title>
      <div>
        <div className="row">
          <h1>{title}</h1>
          {badge}
        </div>
        {children && <p className="quiet">{children}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Card({
  title,
  actions,
  children,
}: {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="card">
      <div className="card-head">
        <h2>{title}</h2>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Figures({ items }: { items: Record<string, ReactNode> }) {
  return (
    <dl className="figures">
      {Object.entries(items).map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A column's title, perhaps with its classes. */
type Heading = string | [title: string, className: string];

/** A table that the keyboard can scroll. `children` are its rows. */
export function Grid({
  label,
  head,
  className = "",
  children,
}: {
  label: string;
  head: Heading[];
  className?: string;
  children: ReactNode;
}) {
  return (
    <div className={`scroll ${className}`} tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {head.map((heading, at) => {
              const [title, classes] = typeof heading === "string" ? [heading] : heading;
              return (
                <th key={at} className={classes}>
                  {title}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
